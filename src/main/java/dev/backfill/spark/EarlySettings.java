package dev.backfill.spark;

import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.ReflectionUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.jspecify.annotations.Nullable;

/** What a session that has not started yet is going to have: its settings and its file systems. */
public final class EarlySettings {
  private static final String HADOOP = "spark.hadoop.";

  private final Map<String, String> settings;
  private final Consumer<Configuration> adjust;
  private @Nullable Configuration plain;
  private @Nullable Configuration whole;
  private @Nullable FileSystem disk;

  /** {@code adjust} does to the Hadoop configuration what is done to that of a new session. */
  public EarlySettings(Map<String, String> settings, Consumer<Configuration> adjust) {
    this.settings = Map.copyOf(settings);
    this.adjust = adjust;
  }

  public Map<String, String> settings() {
    return settings;
  }

  /** Built by Spark's own code, which also takes keys from the environment. */
  synchronized Configuration hadoop() {
    if (whole == null) {
      SparkConf conf = new SparkConf(false);
      settings.forEach(conf::set);
      Configuration built = SparkHadoopUtil.get().newConfiguration(conf);
      adjust.accept(built);
      settings.forEach(built::set);
      whole = built;
    }
    return whole;
  }

  public String defaultFileSystem() {
    return plain().get(FileSystem.FS_DEFAULT_NAME_KEY);
  }

  /** For the local disk, Hadoop's own way would log in and load every other file system. */
  synchronized FileSystem fileSystemOf(Path path) throws IOException {
    String scheme = path.toUri().getScheme();
    boolean isLocal =
        scheme == null ? defaultFileSystem().startsWith("file:") : scheme.equals("file");
    if (!isLocal || plain().get("fs.file.impl") == null) {
      return path.getFileSystem(hadoop());
    }
    if (disk == null) {
      FileSystem made =
          ReflectionUtils.newInstance(
              plain().getClass("fs.file.impl", null, FileSystem.class), plain());
      made.initialize(URI.create("file:///"), plain());
      disk = made;
    }
    return disk;
  }

  /** Without what Spark adds for object stores, which takes most of a second to load. */
  private synchronized Configuration plain() {
    if (plain == null) {
      Configuration built = new Configuration();
      settings.forEach(
          (key, value) -> {
            if (key.startsWith(HADOOP)) {
              built.set(key.substring(HADOOP.length()), value);
            }
          });
      plain = built.getResource("hive-site.xml") == null ? built : hadoop();
    }
    return plain;
  }
}
