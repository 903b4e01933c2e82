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
 * A Spark session that starts when it is first asked for. With {@link EarlySettings}, settings and
 * files are within reach before that.
 */
public final class LazySession {
  private final Supplier<SparkSession> start;
  private final Supplier<Optional<EarlySettings>> earlySettings;
  private volatile @Nullable SparkSession session;
  private volatile @Nullable Configuration forFiles;

  private LazySession(
      Supplier<SparkSession> start, Supplier<Optional<EarlySettings>> earlySettings) {
    this.start = start;
    this.earlySettings = earlySettings;
  }

  public static LazySession of(SparkSession running) {
    return onDemand(() -> running, Optional::empty);
  }

  /** Without early settings, any use starts the session. */
  public static LazySession onDemand(
      Supplier<SparkSession> start, Supplier<Optional<EarlySettings>> earlySettings) {
    return new LazySession(start, earlySettings);
  }

  public synchronized SparkSession get() {
    if (session == null) {
      session = start.get();
    }
    return session;
  }

  /** Present where commands can do without Spark, also once this one has started it. */
  public Optional<EarlySettings> earlySettings() {
    return earlySettings.get();
  }

  /** Present until Spark has started, where its settings are known before that. */
  public Optional<EarlySettings> beforeStart() {
    return session == null ? earlySettings() : Optional.empty();
  }

  public boolean isDatabricks() {
    return beforeStart().isEmpty() && Databricks.hosts(get());
  }

  /** One of the context's settings, or "". */
  public String setting(String key) {
    return beforeStart()
        .map(early -> early.settings().getOrDefault(key, ""))
        .orElseGet(() -> get().sparkContext().getConf().get(key, ""));
  }

  public Configuration hadoop() {
    return beforeStart()
        .map(EarlySettings::hadoop)
        .orElseGet(() -> get().sessionState().newHadoopConf());
  }

  /** The URI of the file system that holds paths without a scheme. */
  public String defaultFileSystem() {
    return beforeStart()
        .map(EarlySettings::defaultFileSystem)
        .orElseGet(() -> hadoop().get(FileSystem.FS_DEFAULT_NAME_KEY, "file:"));
  }

  public FileSystem fileSystemOf(Path path) throws IOException {
    EarlySettings early = beforeStart().orElse(null);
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
