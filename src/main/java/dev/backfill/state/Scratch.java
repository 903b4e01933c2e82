package dev.backfill.state;

import dev.backfill.io.FileAccess;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Holds one batch's computed rows, so that what is checked is exactly what is written. */
public final class Scratch implements AutoCloseable {
  private final SparkSession spark;
  private final FileAccess storage;
  private final String parent;
  private final String folder;

  Scratch(SparkSession spark, FileAccess storage, String parent) {
    this.spark = spark;
    this.storage = storage;
    this.parent = parent;
    this.folder = parent + "/" + UUID.randomUUID();
  }

  /** Runs the query, and returns the name of its result. */
  public String put(Dataset<Row> rows) {
    String piece = folder + "/" + UUID.randomUUID();
    rows.write().parquet(piece);
    return piece;
  }

  public Dataset<Row> get(List<String> pieces, StructType schema) {
    return pieces.isEmpty()
        ? spark.createDataFrame(List.<Row>of(), schema)
        : spark
            .read()
            .schema(schema)
            .parquet(pieces.stream().map(FileAccess::literal).toArray(String[]::new));
  }

  @Override
  public void close() {
    try {
      storage.delete(folder);
      if (storage.list(parent).isEmpty()) {
        storage.at(parent, (fileSystem, path) -> fileSystem.delete(path, false));
      }
    } catch (UncheckedIOException e) {
      // The batch's outcome stands, and clean removes what is left here.
    }
  }
}
