package dev.backfill.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.api.Impact;
import dev.backfill.rows.Layout;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** The rows that some checks look at, and the failures that they find. */
final class CheckRun {
  private static final int SAMPLES = 3;

  private final Layout layout;
  private final Dataset<Row> rows;
  private final Map<Partition, Impact> impacts;
  private final Map<Partition, List<String>> failures = new TreeMap<>();

  CheckRun(Layout layout, Dataset<Row> rows, Map<Partition, Impact> impacts) {
    this.layout = layout;
    this.rows = rows.withColumn(Layout.PARTITION, layout.partitionOfRow());
    this.impacts = impacts;
  }

  Layout layout() {
    return layout;
  }

  /** With {@link Layout#PARTITION} added. */
  Dataset<Row> rows() {
    return rows;
  }

  /** Each partition's totals before and after; empty for a check of the whole table. */
  Map<Partition, Impact> impacts() {
    return impacts;
  }

  Map<Partition, List<String>> failures() {
    return failures;
  }

  void fail(String check, Partition partition, String finding) {
    failures
        .computeIfAbsent(partition, key -> new ArrayList<>())
        .add("Check %s failed: %s".formatted(check, finding));
  }

  /**
   * Fails each partition that one of these rows names in {@link Layout#PARTITION}, and shows a few.
   */
  void failRows(String check, String finding, Dataset<Row> offending) {
    Column json =
        functions.to_json(
            functions.struct(
                columns(
                    Stream.of(offending.columns()).filter(name -> !name.equals(Layout.PARTITION)))),
            Map.of("ignoreNullFields", "false"));
    String samples = "collect_list(IF(rank <= " + SAMPLES + ", sample, NULL))";
    List<Row> found =
        offending
            .select(
                col(Layout.PARTITION).as("partition"),
                functions.substring(json, 1, 300).as("sample"))
            .withColumn("rank", expr("row_number() OVER (PARTITION BY partition ORDER BY sample)"))
            .groupBy("partition")
            .agg(expr("count(*)"), expr("array_join(sort_array(" + samples + "), ' ')"))
            .collectAsList();
    for (Row row : found) {
      fail(
          check,
          layout.partitionAt(row.getLong(0)),
          "%s (%d found), such as %s".formatted(finding, row.getLong(1), row.getString(2)));
    }
  }

  static Column[] columns(Stream<String> names) {
    return names.map(name -> col(Sql.name(name))).toArray(Column[]::new);
  }
}
