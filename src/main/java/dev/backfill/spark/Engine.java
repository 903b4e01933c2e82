package dev.backfill.spark;

import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * A Spark session that starts when it is first asked for. With a {@link Standby}, settings and
 * files are within reach before that.
 */
public final class Engine {
  private final Supplier<SparkSession> start;
  private final Supplier<Optional<Standby>> standby;
  private volatile @Nullable SparkSession session;
  private volatile @Nullable Configuration forFiles;

  private Engine(Supplier<SparkSession> start, Supplier<Optional<Standby>> standby) {
    this.start = start;
    this.standby = standby;
  }

  public static Engine of(SparkSession running) {
    return onDemand(() -> running, Optional::empty);
  }

  /** Without a standby, any use starts the session. */
  public static Engine onDemand(Supplier<SparkSession> start, Supplier<Optional<Standby>> standby) {
    return new Engine(start, standby);
  }

  public synchronized SparkSession session() {
    if (session == null) {
      session = start.get();
    }
    return session;
  }

  /** Present where commands can do without Spark, also once this one has started it. */
  public Optional<Standby> standby() {
    return standby.get();
  }

  /** Present until Spark has started, where its settings are known before that. */
  public Optional<Standby> beforeStart() {
    return session == null ? standby() : Optional.empty();
  }

  public boolean isDatabricks() {
    return beforeStart().isEmpty() && Databricks.hosts(session());
  }

  /** One of the context's settings, or "". */
  public String setting(String key) {
    return beforeStart()
        .map(early -> early.settings().getOrDefault(key, ""))
        .orElseGet(() -> session().sparkContext().getConf().get(key, ""));
  }

  public Configuration hadoop() {
    return beforeStart()
        .map(Standby::hadoop)
        .orElseGet(() -> session().sessionState().newHadoopConf());
  }

  /** The URI of the file system that holds paths without a scheme. */
  public String defaultFileSystem() {
    return beforeStart()
        .map(Standby::defaultFileSystem)
        .orElseGet(() -> hadoop().get(FileSystem.FS_DEFAULT_NAME_KEY, "file:"));
  }

  public FileSystem fileSystemOf(Path path) throws IOException {
    Standby early = beforeStart().orElse(null);
    if (early != null) {
      return early.fileSystemOf(path);
    }
    Configuration hadoop = forFiles;
    if (hadoop == null) {
      hadoop = hadoop();
      forFiles = hadoop;
    }
    return path.getFileSystem(hadoop);
  }
}
