package dev.backfill.state;

import dev.backfill.io.FileAccess;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * What a table's dimension held at its last few versions, as two hashes for each row: of its key
 * and of its values. Without one of these, more is recomputed, and nothing is lost.
 */
public final class KeyFiles {
  private static final int VERSIONS_KEPT = 4;
  private static final StructType COLUMNS =
      StructType.fromDDL("key BIGINT, hash BIGINT, detail BIGINT");

  private final SparkSession spark;
  private final FileAccess storage;
  private final String folder;

  KeyFiles(SparkSession spark, FileAccess storage, String folder) {
    this.spark = spark;
    this.storage = storage;
    this.folder = folder;
  }

  public Optional<Dataset<Row>> read(String version) {
    return find(version)
        .map(path -> spark.read().schema(COLUMNS).parquet(FileAccess.literal(path)));
  }

  /** Adds the version unless it is there, and removes the oldest. */
  public void keep(String version, Supplier<Dataset<Row>> rows) {
    if (find(version).isEmpty()) {
      long last = versions().stream().mapToLong(KeyFiles::numberOf).max().orElse(0);
      String path = folder + "/" + (last + 1) + "_" + version;
      rows.get().write().options(Scratch.NO_MARKER).parquet(path);
      storage.writeText(path + "/_WHOLE", "");
      versions().stream()
          .filter(old -> numberOf(old) <= last + 1 - VERSIONS_KEPT)
          .forEach(old -> storage.delete(folder + "/" + old));
    }
  }

  private Optional<String> find(String version) {
    return versions().stream()
        .filter(name -> name.endsWith("_" + version))
        .map(name -> folder + "/" + name)
        .filter(path -> storage.exists(path + "/_WHOLE"))
        .findFirst();
  }

  private List<String> versions() {
    return storage.list(folder).stream()
        .map(file -> file.getPath().getName())
        .filter(name -> name.matches("\\d+_\\w+"))
        .toList();
  }

  private static long numberOf(String name) {
    return Long.parseLong(name.substring(0, name.indexOf('_')));
  }
}
