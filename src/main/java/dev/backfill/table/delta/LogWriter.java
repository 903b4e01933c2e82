package dev.backfill.table.delta;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/**
 * Creates a commit's file by the open protocol, through the log store that Delta itself would use.
 */
final class LogWriter {
  private final String storeClass;
  private final Configuration hadoop;

  private LogWriter(String storeClass, Configuration hadoop) {
    this.storeClass = storeClass;
    this.hadoop = hadoop;
  }

  /** Empty where it is not certain which store that is. */
  static Optional<LogWriter> at(SparkSession spark, String tablePath) {
    Configuration hadoop = spark.sessionState().newHadoopConf();
    SparkConf settings = spark.sparkContext().getConf();
    String scheme =
        requireNonNullElse(
            new Path(tablePath).toUri().getScheme(), FileSystem.getDefaultUri(hadoop).getScheme());
    return Stream.of(
            settings.get("spark.delta.logStore.class", ""),
            settings.get("spark.delta.logStore." + scheme + ".impl", ""),
            scheme.matches("file|hdfs") ? "io.delta.storage.HDFSLogStore" : "")
        .filter(name -> !name.isEmpty())
        .findFirst()
        .filter(
            name -> !name.startsWith("org.apache.spark.") && !name.startsWith("com.databricks."))
        .map(name -> new LogWriter(name, hadoop));
  }

  /** The {@code commitInfo} of a commit that follows a version. */
  static ObjectNode info(String operation, long readVersion, String token) {
    ObjectNode info =
        JsonNodeFactory.instance
            .objectNode()
            .put("timestamp", Instant.now().toEpochMilli())
            .put("operation", operation)
            .put("isBlindAppend", false)
            .put("userMetadata", token);
    info.putObject("operationParameters");
    return readVersion < 0 ? info : info.put("readVersion", readVersion);
  }

  /**
   * Takes the actions by their names.
   *
   * @throws FileAlreadyExistsException if another writer has that version
   */
  void commit(String commitFile, Map<String, JsonNode> actions) throws IOException {
    Path file = new Path(commitFile);
    LogStore store;
    try {
      store =
          Class.forName(storeClass, true, Thread.currentThread().getContextClassLoader())
              .asSubclass(LogStore.class)
              .getConstructor(Configuration.class)
              .newInstance(hadoop);
    } catch (ReflectiveOperationException e) {
      throw new IOException(e);
    }
    store.write(
        file.getFileSystem(hadoop).makeQualified(file),
        actions.entrySet().stream()
            .map(
                action ->
                    JsonNodeFactory.instance
                        .objectNode()
                        .set(action.getKey(), action.getValue())
                        .toString())
            .iterator(),
        false,
        hadoop);
  }
}
