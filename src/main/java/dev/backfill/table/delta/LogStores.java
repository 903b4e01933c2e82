package dev.backfill.table.delta;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.io.FileAccess;
import io.delta.storage.LogStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Which log store Delta uses, the part of it that lists and writes commit files. */
public final class LogStores {
  /** The one in this jar. */
  public static final String CONDITIONAL = "dev.backfill.ConditionalLogStore";

  /** Hadoop's option that creates a file only if it is absent. */
  public static final String IF_ABSENT = "fs.option.create.conditional.overwrite";

  /** These keep nothing beside the files, so a plain listing shows every commit. */
  private static final Pattern PLAIN =
      Pattern.compile(
          "(io\\.delta\\.storage|org\\.apache\\.spark\\.sql\\.delta\\.storage)\\.(Local|HDFS|Azure|GCS|S3SingleDriver)LogStore|com\\.databricks\\..*|"
              + Pattern.quote(CONDITIONAL));

  private static final Map<List<Object>, LogStore> OPEN = new ConcurrentHashMap<>();

  private LogStores() {}

  public static String keyFor(String scheme) {
    return "spark.delta.logStore." + scheme + ".impl";
  }

  /**
   * The class that the settings name. Delta takes each key with or without its {@code spark.}
   * prefix.
   */
  public static Optional<String> chosen(UnaryOperator<String> setting, String scheme) {
    return Stream.of("spark.delta.logStore.class", keyFor(scheme))
        .flatMap(key -> Stream.of(key, key.substring("spark.".length())))
        .map(setting)
        .filter(name -> !name.isEmpty())
        .findFirst();
  }

  /** Whether any setting names a store that may know of commits which the files do not show yet. */
  public static boolean mayHideCommits(Map<String, String> settings) {
    return settings.entrySet().stream()
        .anyMatch(
            one ->
                one.getKey().matches("(spark\\.(hadoop\\.)?)?delta\\.logStore\\.(class|.*\\.impl)")
                    && !PLAIN.matcher(one.getValue()).matches());
  }

  public static boolean createsConditionally(FileSystem fileSystem, Path path) throws IOException {
    return fileSystem.hasPathCapability(path, IF_ABSENT);
  }

  /**
   * A log's files. DynamoDB's store completes a half-done commit only when it is the one to list
   * them.
   */
  static List<FileStatus> list(FileAccess storage, String folder) {
    Configuration hadoop = storage.hadoop().orElse(null);
    String store =
        hadoop == null
            ? null
            : chosen(key -> hadoop.get(key, ""), schemeOf(folder, hadoop))
                .filter(PLAIN.asMatchPredicate().negate())
                .orElse(null);
    if (hadoop == null || store == null) {
      return storage.list(folder);
    }
    return storage.at(
        folder,
        (fileSystem, path) -> {
          List<FileStatus> files = new ArrayList<>();
          try {
            open(store, hadoop)
                .listFrom(fileSystem.makeQualified(new Path(path, "0".repeat(20))), hadoop)
                .forEachRemaining(files::add);
          } catch (FileNotFoundException e) {
            // There is no table yet.
          }
          return files;
        });
  }

  static String schemeOf(String path, Configuration hadoop) {
    return requireNonNullElse(
        new Path(path).toUri().getScheme(), FileSystem.getDefaultUri(hadoop).getScheme());
  }

  /** A store may hold connections, so one serves all commands with the same settings for it. */
  static LogStore open(String className, Configuration hadoop) {
    return OPEN.computeIfAbsent(
        List.of(className, hadoop.getValByRegex("delta\\.storage")),
        key -> {
          try {
            return Class.forName(className, true, Thread.currentThread().getContextClassLoader())
                .asSubclass(LogStore.class)
                .getConstructor(Configuration.class)
                .newInstance(hadoop);
          } catch (ReflectiveOperationException e) {
            throw new UncheckedIOException(new IOException(e));
          }
        });
  }
}
