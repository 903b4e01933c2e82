package dev.backfill.table.delta;

import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.col;

import dev.backfill.io.FileAccess;
import dev.backfill.time.Sql;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Reads some of a Delta table's files as the Parquet files that they are. Delta runs a Spark job to
 * choose each query's files, which outweighs a small query; among listed files, the driver chooses.
 */
final class PlainFiles {
  private static final Set<String> EXACT_IN_A_FOLDER_NAME =
      Set.of("date", "string", "short", "integer", "long");

  private PlainFiles() {}

  /**
   * At least the rows that meet the condition. Empty unless files and folder names are sure to tell
   * all that the log does.
   */
  static Optional<Dataset<Row>> of(
      Dataset<Row> table, String path, DeltaMetadata metadata, String condition) {
    // Deletion vectors, column mapping and widened types all raise the reader version.
    if (metadata.readerVersion() != 1
        || !metadata.partitionColumns().stream()
            .allMatch(
                column ->
                    EXACT_IN_A_FOLDER_NAME.contains(
                        table.schema().apply(column).dataType().typeName()))) {
      return Optional.empty();
    }
    // Whether these names are URL-encoded is up to Delta. One that encoding alters fails the
    // pattern.
    String[] files = table.where(condition).inputFiles();
    Pattern inItsFolder =
        Pattern.compile(
            "(file:)?"
                + Pattern.quote(new Path(path).toString())
                + metadata.partitionColumns().stream()
                    .map(column -> "/" + Pattern.quote(column) + "=[\\w-]+")
                    .collect(joining())
                + "/part-[\\w.-]+");
    if (files.length == 0 || !Arrays.stream(files).allMatch(inItsFolder.asMatchPredicate())) {
      return Optional.empty();
    }
    return Optional.of(
        table
            .sparkSession()
            .read()
            .schema(table.schema())
            .option("basePath", path)
            .parquet(Arrays.stream(files).map(FileAccess::literal).toArray(String[]::new))
            .select(
                Arrays.stream(table.columns())
                    .map(name -> col(Sql.name(name)))
                    .toArray(Column[]::new)));
  }
}
