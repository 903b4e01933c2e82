package dev.backfill.query;

import dev.backfill.api.BackfillException;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.ValueNumbers;
import dev.backfill.query.sql.Fingerprint;
import dev.backfill.time.Grain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * How a query differs from an earlier one, on the same inputs.
 *
 * @param keepsRows whether both give the same rows, apart from their columns
 * @param columns those of the query, and {@code earlierColumns} those of the other, in lower case
 * @param formerNames for each column whose values the earlier query gave too, its name there
 */
public record QueryChange(
    boolean keepsRows,
    List<String> columns,
    List<String> earlierColumns,
    Map<String, String> formerNames) {

  /** Empty unless both are SQL that can be followed throughout, and call the same SQL functions. */
  public static Optional<QueryChange> between(
      SparkSession spark, Query earlier, Query query, List<InputShape> inputs, Grain grain) {
    if (!(earlier instanceof SqlQuery old && query instanceof SqlQuery now)
        || !old.reads().equals(now.reads())) {
      return Optional.empty();
    }
    try {
      Map<String, Dataset<Row>> frames = AnalysedPlan.emptyInputs(spark, inputs);
      CatalystNode before = CatalystNode.analysed(old.withStandIns(frames, grain));
      CatalystNode after = CatalystNode.analysed(now.withStandIns(frames, grain));
      return Fingerprint.ofFunctionsIn(before).equals(Fingerprint.ofFunctionsIn(after))
          ? Optional.of(spark.withActive(() -> of(before, after, new ValueNumbers(inputs))))
          : Optional.empty();
    } catch (BackfillException | Obstacle | LinkageError | StackOverflowError e) {
      return Optional.empty();
    }
  }

  private static QueryChange of(CatalystNode before, CatalystNode after, ValueNumbers numbers) {
    ValueNumbers.Relation old = numbers.of(before);
    ValueNumbers.Relation now = numbers.of(after);
    List<String> oldNames = names(before);
    List<String> names = names(after);
    boolean keepsRows = old.rows().equals(now.rows());
    Map<String, String> former = new HashMap<>();
    for (int i = 0; keepsRows && i < names.size(); i++) {
      for (int j = 0; j < oldNames.size(); j++) {
        if (now.columns().get(i).equals(old.columns().get(j))
            && after.output().get(i).type().equals(before.output().get(j).type())
            && !names.get(i).equals(former.get(names.get(i)))) {
          former.put(names.get(i), oldNames.get(j));
        }
      }
    }
    return new QueryChange(keepsRows, names, oldNames, former);
  }

  private static List<String> names(CatalystNode plan) {
    return plan.output().stream()
        .map(column -> column.text("name").toLowerCase(Locale.ROOT))
        .toList();
  }

  /** Whether only the wording differs. */
  public boolean isNone() {
    return onlyRenames()
        && columns.size() == earlierColumns.size()
        && columns.stream().allMatch(name -> name.equals(formerNames.get(name)));
  }

  /** Whether the earlier rows hold every value, though perhaps under another name. */
  public boolean onlyRenames() {
    return keepsRows && formerNames.size() == columns.size();
  }

  /** "the formula of revenue changed". */
  public String inWords() {
    if (!keepsRows) {
      return "the query picks, joins or groups its rows in another way";
    }
    List<String> parts = new ArrayList<>();
    List<String> changed =
        columns.stream()
            .filter(name -> earlierColumns.contains(name) && !name.equals(formerNames.get(name)))
            .toList();
    if (!changed.isEmpty()) {
      parts.add("the formula of " + String.join(", ", changed) + " changed");
    }
    List<String> gone = new ArrayList<>(earlierColumns);
    gone.removeAll(columns);
    for (String name : columns) {
      if (!earlierColumns.contains(name)) {
        String former = formerNames.get(name);
        parts.add(
            gone.remove(former)
                ? former + " is now called " + name
                : "the column " + name + " is new");
      }
    }
    gone.forEach(name -> parts.add("the column " + name + " is gone"));
    return String.join("; ", parts);
  }
}
