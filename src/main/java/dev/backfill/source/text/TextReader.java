package dev.backfill.source.text;

import dev.backfill.storage.Storage;
import dev.backfill.time.Windows;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Reads CSV and JSON files as people save them, and refuses a value that could be misread. */
public final class TextReader {
  private final SparkSession spark;
  private final TextSpec spec;

  public TextReader(SparkSession spark, TextSpec spec) {
    this.spark = spark;
    this.spec = spec;
  }

  /**
   * The files' rows in the wanted columns.
   *
   * @param keep rows whose time lies outside may be left out, so that their faults stop no other partition
   */
  public Dataset<Row> read(List<TextFile> files, Windows keep) {
    return spark.read().format(spec.format()).schema(spec.schema()).option("header", true).options(spec.options()).load(files.stream().map(file -> Storage.literal(file.path().toString())).toArray(String[]::new));
  }
}
