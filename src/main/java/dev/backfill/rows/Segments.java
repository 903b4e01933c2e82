package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Segment;
import dev.backfill.api.Totals;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;

/**
 * Splits a change by the values of some columns, in one pass. Only the lines shown reach the
 * driver.
 */
public final class Segments {
  private Segments() {}

  /**
   * For each column, the values that moved most, and one line for what is left of the total.
   *
   * @param measures the first decides the order, and each further one a tie
   */
  public static List<Segment> of(
      RowPair pair, List<StructField> by, List<Measure> measures, int top, Impact total) {
    List<StructField> summed = Summaries.summed(pair.layout(), pair.layout().schema());
    List<Row> lines =
        grouped(pair, by, summed)
            .where("differs")
            .withColumn(
                "place",
                functions
                    .row_number()
                    .over(
                        org.apache.spark.sql.expressions.Window.partitionBy("which")
                            .orderBy(order(measures, summed))))
            .where(col("place").leq(top))
            .collectAsList();
    List<Segment> segments = new ArrayList<>();
    for (int i = 0; i < by.size(); i++) {
      int which = i;
      Impact rest = total;
      for (Row line :
          lines.stream()
              .filter(row -> row.getInt(0) == which)
              .sorted(Comparator.comparingInt(row -> row.<Integer>getAs("place")))
              .toList()) {
        Impact impact = new Impact(totalsIn(line, "old", summed), totalsIn(line, "new", summed));
        segments.add(new Segment(by.get(i).name(), line.getString(1), false, impact));
        rest = new Impact(less(rest.before(), impact.before()), less(rest.after(), impact.after()));
      }
      if (rest.before().rows() > 0 || rest.after().rows() > 0) {
        segments.add(new Segment(by.get(i).name(), null, true, rest));
      }
    }
    return segments;
  }

  private static Dataset<Row> grouped(
      RowPair pair, List<StructField> by, List<StructField> summed) {
    Column[] labels =
        IntStream.range(0, by.size())
            .mapToObj(i -> functions.struct(lit(i).as("which"), Cells.text(by.get(i)).as("value")))
            .toArray(Column[]::new);
    List<Column> inputs =
        new ArrayList<>(
            List.of(
                col(RowPair.FRESH).as("fresh"),
                Digests.ofRow(pair.layout().schema()).cast("decimal(20,0)").as("hash")));
    IntStream.range(0, summed.size())
        .forEach(i -> inputs.add(col(Sql.name(summed.get(i).name())).as("c" + i)));
    inputs.add(functions.inline(functions.array(labels)));

    List<Column> totals = new ArrayList<>();
    for (String side : List.of("old", "new")) {
      Column isOfSide = col("fresh").equalTo(side.equals("new"));
      totals.add(functions.count(when(isOfSide, 1)).as(side));
      for (int i = 0; i < summed.size(); i++) {
        List<Column> sums = Summaries.sums(when(isOfSide, col("c" + i)), summed.get(i).dataType());
        totals.addAll(List.of(sums.get(0).as(side + i), sums.get(1).as(side + "_left_out" + i)));
      }
    }
    // By the rows' hashes, since the same DOUBLEs add up differently in another order.
    return pair.rows()
        .select(inputs.toArray(Column[]::new))
        .groupBy("which", "value")
        .agg(expr("sum(IF(fresh, hash, -hash)) != 0 AS differs"), totals.toArray(Column[]::new));
  }

  private static Column[] order(List<Measure> measures, List<StructField> summed) {
    BiFunction<Measure, String, String> value =
        (measure, side) ->
            "coalesce(%s, 0)"
                .formatted(
                    measure.sql(
                        column ->
                            IntStream.range(0, summed.size())
                                .filter(i -> summed.get(i).name().equalsIgnoreCase(column))
                                .mapToObj(
                                    i -> "coalesce(CAST(%s%s AS DOUBLE), 0)".formatted(side, i))
                                .findFirst()
                                .orElse("0D"),
                        "CAST(" + side + " AS DOUBLE)"));
    return Stream.concat(
            Stream.concat(measures.stream(), Stream.of(Measure.ROWS))
                .map(
                    measure ->
                        expr("abs(%s - %s)"
                                .formatted(
                                    value.apply(measure, "new"), value.apply(measure, "old")))
                            .desc()),
            Stream.of(col("value")))
        .toArray(Column[]::new);
  }

  private static Totals totalsIn(Row line, String side, List<StructField> summed) {
    int at = line.fieldIndex(side);
    return Summaries.totalsIn(line, line.getLong(at), at + 1, summed);
  }

  private static Totals less(Totals all, Totals some) {
    Map<String, BigDecimal> sums = new LinkedHashMap<>(all.sums());
    sums.replaceAll(
        (column, sum) -> sum.subtract(Measure.sumOf(column).valueIn(some).orElse(BigDecimal.ZERO)));
    Map<String, Long> notFinite = new HashMap<>(all.notFinite());
    notFinite.replaceAll((column, count) -> count - some.notFinite().getOrDefault(column, 0L));
    notFinite.values().removeIf(count -> count <= 0);
    return all.rows() == some.rows()
        ? Totals.NONE
        : new Totals(all.rows() - some.rows(), sums, notFinite);
  }
}
