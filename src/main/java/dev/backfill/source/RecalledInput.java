package dev.backfill.source;

import dev.backfill.spark.SparkNeeded;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** An input that was opened without Spark. It has all of an input but its rows and their schema. */
public record RecalledInput(ColumnTypes types, @Nullable TimeColumn time, Stamps stamps)
    implements StampedInput {
  @Override
  public StructType schema() {
    throw new SparkNeeded();
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    throw new SparkNeeded();
  }

  @Override
  public String version() {
    throw new SparkNeeded();
  }
}
