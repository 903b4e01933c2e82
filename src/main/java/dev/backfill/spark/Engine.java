package dev.backfill.spark;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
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
  private final AtomicBoolean started;
  private @Nullable SparkSession session;
  private volatile @Nullable Configuration forFiles;

  private Engine(
      Supplier<SparkSession> start, Supplier<Optional<Standby>> standby, AtomicBoolean started) {
    this.start = start;
    this.standby = standby;
    this.started = started;
  }

  public static Engine of(SparkSession running) {
    return onDemand(() -> running, Optional::empty);
  }

  /** Without a standby, any use starts the session. */
  public static Engine onDemand(Supplier<SparkSession> start, Supplier<Optional<Standby>> standby) {
    return new Engine(start, standby, new AtomicBoolean());
  }

  /** Another session of the same Spark, made when it is first asked for. */
  public Engine derived(UnaryOperator<SparkSession> derive) {
    return new Engine(() -> derive.apply(session()), standby, started);
  }

  public synchronized SparkSession session() {
    if (session == null) {
      session = start.get();
      started.set(true);
    }
    return session;
  }

  /** Present where commands can do without Spark, also once this one has started it. */
  public Optional<Standby> standby() {
    return standby.get();
  }

  /** Whether Spark has not started, and need not for settings and files. */
  public boolean isAsleep() {
    return whileAsleep().isPresent();
  }

  private Optional<Standby> whileAsleep() {
    return started.get() ? Optional.empty() : standby();
  }

  public boolean isDatabricks() {
    return !isAsleep() && Databricks.hosts(session());
  }

  /** One of the context's settings, or "". */
  public String setting(String key) {
    return whileAsleep()
        .map(asleep -> asleep.settings().getOrDefault(key, ""))
        .orElseGet(() -> session().sparkContext().getConf().get(key, ""));
  }

  public Configuration hadoop() {
    return whileAsleep()
        .map(Standby::hadoop)
        .orElseGet(() -> session().sessionState().newHadoopConf());
  }

  /** The URI of the file system that holds paths without a scheme. */
  public String defaultFileSystem() {
    return whileAsleep()
        .map(Standby::defaultFileSystem)
        .orElseGet(() -> hadoop().get(FileSystem.FS_DEFAULT_NAME_KEY, "file:"));
  }

  public FileSystem fileSystemOf(Path path) throws IOException {
    Standby asleep = whileAsleep().orElse(null);
    if (asleep != null) {
      return asleep.fileSystemOf(path);
    }
    Configuration hadoop = forFiles;
    if (hadoop == null) {
      hadoop = hadoop();
      forFiles = hadoop;
    }
    return path.getFileSystem(hadoop);
  }
}
