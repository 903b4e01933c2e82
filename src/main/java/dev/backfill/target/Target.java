package dev.backfill.target;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Location;
import dev.backfill.storage.CommitLog;
import dev.backfill.storage.DeltaPin;
import dev.backfill.storage.Storage;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A Delta table that is written, at a path or under a catalog name. It may not exist yet. */
public final class Target {
  /** Tells the files of an interrupted first write from those of a table that has lost its log. */
  private static final String CREATING = "_backfill_creating";

  private static final String SESSION_TAG = "spark.databricks.delta.commitInfo.userMetadata";

  private final SparkSession spark;
  private final Storage storage;
  private final Location location;
  private @Nullable String path;
  private @Nullable DeltaPin pin;

  public Target(SparkSession spark, Storage storage, Location location) {
    this.spark = spark;
    this.storage = storage;
    this.location = location;
    this.path = location.path();
  }

  /** The newest version, if the table exists. */
  public synchronized Optional<DeltaPin> pin() {
    String folder = path().orElse(null);
    if (folder == null) {
      return Optional.empty();
    }
    pin = DeltaPin.latest(spark, storage, folder, pin).orElse(null);
    if (pin == null) {
      requireVacant(folder);
    }
    return Optional.ofNullable(pin);
  }

  public Optional<CommitLog> log() {
    return path().map(folder -> new CommitLog(storage, folder));
  }

  private synchronized Optional<String> path() {
    if (path == null) {
      String name = requireNonNull(location.table());
      // A query's inputs are temporary views while it holds this monitor, and could shadow the
      // name.
      synchronized (spark) {
        if (spark.catalog().tableExists(name)) {
          path =
              DeltaPin.locate(spark, name)
                  .orElseThrow(
                      () ->
                          BackfillException.refused(
                              "Cannot write the table " + name + ".",
                              "it is not a Delta table.",
                              "convert it with CONVERT TO DELTA, or name a new table."));
        }
      }
    }
    return Optional.ofNullable(path);
  }

  private void requireVacant(String folder) {
    List<String> names =
        storage.list(folder).stream().map(file -> file.getPath().getName()).toList();
    boolean holdsFiles =
        names.stream().anyMatch(name -> !name.startsWith("_") && !name.startsWith("."));
    // The log is asked again, because another writer may just have finished creating the table.
    if (holdsFiles
        && !names.contains(CREATING)
        && new CommitLog(storage, folder).latestVersion() < 0) {
      throw BackfillException.refused(
          "Cannot write the table at " + folder + ".",
          "the folder holds files, but no Delta log.",
          "restore its _delta_log, convert it with CONVERT TO DELTA, or choose an empty folder.");
    }
  }

  void create(DataFrameWriter<Row> writer, String tag) {
    String folder = location.path();
    if (folder == null) {
      // CREATE TABLE ignores the writer's userMetadata.
      spark.conf().set(SESSION_TAG, tag);
      try {
        writer.mode("errorifexists").saveAsTable(requireNonNull(location.table()));
      } finally {
        spark.conf().unset(SESSION_TAG);
      }
      return;
    }
    storage.writeText(folder + "/" + CREATING, "");
    writer.mode("errorifexists").save(folder);
    storage.delete(folder + "/" + CREATING);
  }

  @Override
  public String toString() {
    return location.toString();
  }
}
