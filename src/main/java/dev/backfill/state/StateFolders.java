package dev.backfill.state;

import dev.backfill.api.Labelled;
import dev.backfill.io.FileAccess;
import dev.backfill.state.backup.Backups;
import dev.backfill.state.migrate.FingerprintAliases;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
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

  public FingerprintAliases fingerprintAliases() {
    return new FingerprintAliases(storage, state);
  }

  public KeyFiles keyFiles(String table, String dimension) {
    return new KeyFiles(spark, storage, state + "/keys/" + table + "/" + dimension);
  }

  public Backups backups(String id, String table) {
    return new Backups(spark, storage, folder(Area.BACKUPS, id) + "/" + table);
  }

  public void removeStagedTable(String id, String table) {
    storage.delete(stagedTable(id, table));
  }

  /** The Delta table that holds a stage's partitions. */
  public String stagedTable(String id, String table) {
    return folder(Area.STAGING, id) + "/" + table;
  }

  public Scratch scratch(String id) {
    return new Scratch(spark, storage, folder(Area.SCRATCH, id));
  }

  /**
   * On this machine's own disk where Spark runs here, so that a dry run needs only the right to
   * read.
   */
  public Scratch scratchOfDryRun() {
    try {
      return spark.sparkContext().isLocal()
          ? new Scratch(spark, storage, "file:" + Files.createTempDirectory("backfill-"))
          : scratch("diff");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether any file is there; a bare folder does not count. */
  public boolean has(Area area, String id) {
    return filesIn(folder(area, id)).findAny().isPresent();
  }

  public void remove(Area area, String id) {
    storage.delete(folder(area, id));
  }

  /** For each backfill that has files in an area, those files. */
  public Map<String, List<FileStatus>> contents(Area area) {
    Map<String, List<FileStatus>> contents = new TreeMap<>();
    storage.list(state + "/" + area.label()).stream()
        .filter(FileStatus::isDirectory)
        .forEach(
            folder ->
                contents.put(
                    folder.getPath().getName(), filesIn(folder.getPath().toString()).toList()));
    contents.values().removeIf(List::isEmpty);
    return contents;
  }

  /**
   * Removes the listed files alone, so that a run which has taken up the backfill meanwhile keeps
   * its own. Returns whether they are all gone.
   */
  public boolean remove(Area area, String id, List<FileStatus> listed) {
    // Records go first: a backup that has its record must have its rows.
    listed.stream()
        .map(file -> file.getPath().toString())
        .sorted(Comparator.comparing(path -> !path.endsWith(".json")))
        .forEach(storage::delete);
    List<FileStatus> left = filesIn(folder(area, id)).toList();
    if (left.isEmpty()) {
      removeIfBare(folder(area, id));
    }
    return Collections.disjoint(left, listed);
  }

  private void removeIfBare(String folder) {
    storage.list(folder).stream()
        .filter(FileStatus::isDirectory)
        .forEach(child -> removeIfBare(child.getPath().toString()));
    if (storage.list(folder).isEmpty()) {
      storage.at(folder, (fileSystem, path) -> fileSystem.delete(path, false));
    }
  }

  private Stream<FileStatus> filesIn(String folder) {
    return storage.list(folder).stream()
        .flatMap(file -> file.isFile() ? Stream.of(file) : filesIn(file.getPath().toString()));
  }

  private String folder(Area area, String id) {
    return state + "/" + area.label() + "/" + id;
  }
}
