package dev.backfill.state;

import dev.backfill.io.FileAccess;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Holds one batch's computed rows, so that what is checked is exactly what is written. */
public final class Scratch implements AutoCloseable {
  /** Nobody waits for a {@code _SUCCESS} file in the state's folders. */
  public static final Map<String, String> NO_MARKER =
      Map.of("mapreduce.fileoutputcommitter.marksuccessfuljobs", "false");

  private final SparkSession spark;
  private final FileAccess storage;
  private final String parent;
  private final String folder;
  private final Map<List<Object>, Dataset<Row>> opened = new ConcurrentHashMap<>();

  Scratch(SparkSession spark, FileAccess storage, String parent) {
    this.spark = spark;
    this.storage = storage;
    this.parent = parent;
    this.folder = parent + "/" + UUID.randomUUID();
  }

  /** Runs the query, and returns the name of its result. */
  public String put(Dataset<Row> rows) {
    String piece = folder + "/" + UUID.randomUUID();
    rows.write().options(NO_MARKER).parquet(piece);
    return piece;
  }

  /** Listed once, since that takes ten requests on S3 and a piece never changes. */
  public Dataset<Row> get(List<String> pieces, StructType schema) {
    return opened.computeIfAbsent(
        List.of(List.copyOf(pieces), schema), key -> open(pieces, schema));
  }

  private Dataset<Row> open(List<String> pieces, StructType schema) {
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
