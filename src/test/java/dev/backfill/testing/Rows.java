package dev.backfill.testing;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Datasets and results as short, sorted lines to assert on. The year 2024 is left out of dates. */
public final class Rows {
  private Rows() {}

  /** Each row as its values joined by "=", such as "01-31=5". */
  public static List<String> of(Dataset<Row> rows) {
    return rows.collectAsList().stream()
        .map(row -> row.mkString("=").replace("2024-", ""))
        .sorted()
        .toList();
  }

  /** The partitions that were not skipped, such as "01-31 written missing". */
  public static List<String> work(Result result, String table) {
    return result.tables().stream()
        .filter(candidate -> candidate.name().equals(table))
        .flatMap(found -> found.partitions().stream())
        .filter(partition -> partition.outcome() != Outcome.SKIPPED)
        .map(
            partition ->
                partition.partition().replace("2024-", "")
                    + " "
                    + partition.outcome().label()
                    + (partition.reason() == null ? "" : " " + partition.reason().label()))
        .toList();
  }

  public static List<String> work(Result result) {
    return work(result, "revenue");
  }

  public static String errors(Result result) {
    return result.tables().stream()
        .flatMap(table -> table.partitions().stream())
        .filter(partition -> partition.error() != null)
        .map(partition -> partition.partition() + ": " + partition.error())
        .collect(joining("\n"));
  }
}
