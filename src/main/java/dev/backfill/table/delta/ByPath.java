package dev.backfill.table.delta;

import dev.backfill.io.FileAccess;
import io.delta.tables.DeltaTable;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A Delta table whose folder may be read, so that its log tells exactly which files changed. */
record ByPath(SparkSession spark, FileAccess storage, String path, @Nullable String name)
    implements Route {
  ByPath(SparkSession spark, FileAccess storage, String path) {
    this(spark, storage, path, null);
  }

  @Override
  public CommitLog history() {
    return new CommitLog(storage, path);
  }

  @Override
  public Dataset<Row> read(DataFrameReader reader) {
    return reader.format("delta").load(path);
  }

  @Override
  public DeltaMetadata metadata(long version) {
    return history()
        .checksum(version)
        .flatMap(DeltaMetadata::inChecksum)
        .orElseGet(() -> DeltaMetadata.described(detail()));
  }

  @Override
  public TableDefinition definition(long version, StructType columns) {
    return TableDefinition.at(spark, history(), version);
  }

  Row detail() {
    return DeltaTable.forPath(spark, path).detail().first();
  }

  @Override
  public String toString() {
    return "at " + path;
  }
}
