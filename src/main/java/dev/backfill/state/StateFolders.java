package dev.backfill.state;

import dev.backfill.api.Labelled;
import dev.backfill.io.FileAccess;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;

/**
 * The folders beside the progress table: scratch rows, staged tables and backups, each by backfill.
 */
public final class StateFolders {
  /** One of those folders. */
  public enum Area implements Labelled {
    SCRATCH,
    STAGING,
    BACKUPS
  }

  private final SparkSession spark;
  private final FileAccess storage;
  private final String state;

  public StateFolders(SparkSession spark, FileAccess storage, String state) {
    this.spark = spark;
    this.storage = storage;
    this.state = state;
  }

  public Backups backups(String id, String table) {
    return new Backups(spark, storage, folder(Area.BACKUPS, id) + "/" + table);
  }

  /** The Delta table that holds a stage's partitions. */
  public String stagedTable(String id, String table) {
    return folder(Area.STAGING, id) + "/" + table;
  }

  public Scratch scratch(String id) {
    return new Scratch(spark, storage, folder(Area.SCRATCH, id));
  }

  public boolean has(Area area, String id) {
    return storage.exists(folder(area, id));
  }

  public void remove(Area area, String id) {
    storage.delete(folder(area, id));
  }

  /** When each backfill last wrote to an area. */
  public Map<String, Instant> lastWrites(Area area) {
    Map<String, Instant> writes = new TreeMap<>();
    storage
        .list(state + "/" + area.label())
        .forEach(
            folder ->
                writes.put(folder.getPath().getName(), Instant.ofEpochMilli(lastWrite(folder))));
    return writes;
  }

  /** Folders have no modification time on S3, so the files are asked. */
  private long lastWrite(FileStatus file) {
    return file.isFile()
        ? file.getModificationTime()
        : storage.list(file.getPath().toString()).stream()
            .mapToLong(this::lastWrite)
            .max()
            .orElse(0);
  }

  private String folder(Area area, String id) {
    return state + "/" + area.label() + "/" + id;
  }
}
