package dev.backfill.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.config.Checks;
import dev.backfill.config.TableSpec;
import dev.backfill.rows.Counts;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;

/** A table's checks, each judged one partition at a time, however many are looked at together. */
public final class Checker {
  private static final int SAMPLES = 3;

  private final TableSpec spec;
  private final Layout layout;
  private final Set<String> waived;

  public Checker(TableSpec spec, Layout layout, Set<String> waived) {
    this.spec = spec;
    this.layout = layout;
    this.waived = waived;
  }

  /** Refuses checks that name a column which the table does not have. */
  public static void requireColumns(TableSpec spec, Layout layout) {
    new Checker(spec, layout, Set.of()).requireColumns();
  }

  private void requireColumns() {
    spec.key().forEach(column -> field("key", column));
    spec.checks().notNull().forEach(column -> field("checks.not-null", column));
    spec.checks().unique().forEach(column -> field("checks.unique", column));
    spec.checks().acceptedValues().forEach(this::isAccepted);
    for (String column : spec.checks().maxChange().keySet()) {
      if (!(field("checks.max-change", column).dataType() instanceof NumericType)) {
        throw BackfillException.refused(
            "Cannot use tables." + spec.name() + ".checks.max-change.",
            column + " is not a number.",
            "name a numeric column.");
      }
    }
  }

  /** The names that {@code --accept-check} takes. */
  public static List<String> namesIn(TableSpec spec) {
    Checks checks = spec.checks();
    List<String> names = new ArrayList<>();
    new TreeMap<>(
            Map.of(
                "key",
                !spec.key().isEmpty(),
                "not-null",
                !checks.notNull().isEmpty(),
                "unique",
                !checks.unique().isEmpty(),
                "max-change",
                !checks.maxChange().isEmpty(),
                "min-rows",
                checks.minRows() > 0,
                "accepted-values",
                !checks.acceptedValues().isEmpty()))
        .forEach(
            (name, isSet) -> {
              if (isSet) {
                names.add(name);
              }
            });
    names.addAll(spec.checks().sql().keySet());
    return names;
  }

  /**
   * The partitions that fail, each with what its failed checks say.
   *
   * @param violations for a SQL check, its rows with {@link Layout#PARTITION} added, in one or more
   *     parts
   */
  public Map<Partition, List<String>> check(
      Dataset<Row> rows,
      Map<Partition, Impact> impacts,
      Function<String, Stream<Dataset<Row>>> violations) {
    Map<Partition, List<String>> failures = new TreeMap<>();
    BiConsumer<Partition, String> fail =
        (partition, text) ->
            failures.computeIfAbsent(partition, key -> new ArrayList<>()).add(text);
    Dataset<Row> labelled = rows.withColumn(Layout.PARTITION, layout.partitionOfRow());
    if (applies("key") && !spec.key().isEmpty()) {
      Column[] key =
          Stream.concat(Stream.of(Layout.PARTITION), spec.key().stream())
              .map(name -> col(Sql.name(name)))
              .toArray(Column[]::new);
      report(
          "key",
          "repeated " + String.join(", ", spec.key()),
          labelled.groupBy(key).agg(expr("count(*) AS `rows with it`")).where("`rows with it` > 1"),
          fail);
    }
    if (applies("not-null") && !spec.checks().notNull().isEmpty()) {
      List<String> columns = spec.checks().notNull();
      report(
          "not-null",
          "NULL in " + String.join(" or ", columns),
          labelled.where(
              Sql.anyOf(columns.stream().map(column -> Sql.name(column) + " IS NULL").toList())),
          fail);
    }
    if (applies("accepted-values")) {
      spec.checks()
          .acceptedValues()
          .forEach(
              (column, values) ->
                  report(
                      "accepted-values",
                      "other values of "
                          + column
                          + " than "
                          + StringUtils.abbreviate(String.join(", ", values), 200),
                      labelled
                          .where(functions.not(isAccepted(column, values)))
                          .select(col(Layout.PARTITION), col(Sql.name(column)))
                          .distinct(),
                      fail));
    }
    if (applies("min-rows")) {
      impacts.forEach(
          (partition, impact) -> {
            if (impact.after().rows() < spec.checks().minRows()) {
              fail.accept(
                  partition,
                  "Check min-rows failed: it would have %s, and needs %d."
                      .formatted(Counts.rows(impact.after().rows()), spec.checks().minRows()));
            }
          });
    }
    if (applies("max-change")) {
      impacts.forEach(
          (partition, impact) ->
              spec.checks()
                  .maxChange()
                  .forEach(
                      (column, limit) ->
                          MaxChange.breach(field("checks.max-change", column).name(), limit, impact)
                              .ifPresent(
                                  text ->
                                      fail.accept(partition, "Check max-change failed: " + text))));
    }
    spec.checks().sql().keySet().stream()
        .filter(this::applies)
        .forEach(
            name ->
                violations
                    .apply(name)
                    .forEach(found -> report(name, "its query returns rows", found, fail)));
    return failures;
  }

  /** Whether {@link #checkUnique} has anything to do. */
  public boolean checksUnique() {
    return applies("unique") && !spec.checks().unique().isEmpty();
  }

  /** The partitions with a row whose {@code unique} columns come again anywhere in the table. */
  public Map<Partition, String> checkUnique(Dataset<Row> table, Collection<Partition> partitions) {
    Column[] key =
        spec.checks().unique().stream().map(name -> col(Sql.name(name))).toArray(Column[]::new);
    Column holders = functions.collect_set(layout.partitionOfRow()).as("holders");
    Dataset<Row> repeated =
        table
            .groupBy(functions.struct(key).as("key"))
            .agg(expr("count(*) AS n"), holders)
            .where("n > 1")
            .selectExpr(
                "key.*",
                "n AS `rows with it`",
                layout.time() == null
                    ? "'all' AS `in`"
                    : "transform(sort_array(holders), start -> date_format(timestamp_seconds(start), '%s')) AS `in`"
                        .formatted(
                            layout.grain() == Grain.HOUR ? "yyyy-MM-dd HH:mm" : "yyyy-MM-dd"),
                "explode(holders) AS " + Layout.PARTITION);
    Map<Partition, String> failures = new TreeMap<>();
    report(
        "unique", "repeated " + String.join(", ", spec.checks().unique()), repeated, failures::put);
    failures.keySet().retainAll(Set.copyOf(partitions));
    return failures;
  }

  /** NULL for a NULL, which is for {@code not-null} to judge. Numbers are compared as numbers. */
  private Column isAccepted(String column, List<String> values) {
    DataType type = field("checks.accepted-values", column).dataType();
    Column value = col(Sql.name(column));
    if (type instanceof NumericType) {
      return value.isin(
          values.stream()
              .map(text -> number(column, text))
              .map(number -> RowDiff.isFloating(type) ? lit(number).cast(type) : number)
              .toArray());
    }
    return type.equals(DataTypes.BooleanType)
        ? value
            .cast("string")
            .isin(values.stream().map(text -> text.toLowerCase(Locale.ROOT)).toArray())
        : value.cast("string").isin(values.toArray());
  }

  private BigDecimal number(String column, String text) {
    try {
      return new BigDecimal(text);
    } catch (NumberFormatException e) {
      throw BackfillException.refused(
          "Cannot use tables." + spec.name() + ".checks.accepted-values.",
          "%s is a number, and '%s' is none.".formatted(column, text),
          "list numbers.",
          e);
    }
  }

  private boolean applies(String check) {
    return waived.stream().noneMatch(check::equalsIgnoreCase);
  }

  private void report(
      String check, String finding, Dataset<Row> offending, BiConsumer<Partition, String> fail) {
    Column[] shown =
        Arrays.stream(offending.columns())
            .filter(name -> !name.equals(Layout.PARTITION))
            .map(name -> col(Sql.name(name)))
            .toArray(Column[]::new);
    offending
        .select(
            col(Layout.PARTITION).as("partition"),
            functions
                .substring(
                    functions.to_json(functions.struct(shown), Map.of("ignoreNullFields", "false")),
                    1,
                    300)
                .as("sample"))
        .withColumn("rank", expr("row_number() OVER (PARTITION BY partition ORDER BY sample)"))
        .groupBy("partition")
        .agg(
            expr("count(*)"),
            expr(
                "array_join(sort_array(collect_list(IF(rank <= "
                    + SAMPLES
                    + ", sample, NULL))), ' ')"))
        .collectAsList()
        .forEach(
            row ->
                fail.accept(
                    layout.partitionAt(row.getLong(0)),
                    "Check %s failed: %s (%d found), such as %s"
                        .formatted(check, finding, row.getLong(1), row.getString(2))));
  }

  private StructField field(String key, String column) {
    return SafeCast.field(layout.schema(), column)
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot use tables.%s.%s.".formatted(spec.name(), key),
                    "the table has no column " + column + ".",
                    "name one of: " + String.join(", ", layout.schema().fieldNames()) + "."));
  }
}
