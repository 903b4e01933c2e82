package dev.backfill.table.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.Databricks;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Adds a few rows at a time to the progress table, an append-only Delta table, each number once.
 * Delta's own writer takes several Spark jobs for that, and nine seconds in a new JVM, and Delta
 * Kernel cannot write with Spark 3.5's Parquet. So while the table asks nothing special of its
 * writers, this class writes the file and the commit by the open protocol.
 */
public final class NumberedAppends {
  /** Delta writes a checkpoint after each tenth version, if that commit is its own. */
  private static final int VERSIONS_BETWEEN_CHECKPOINTS = 50;

  private static final String ENGINE = "backfill";
  private static final Map<String, String> PROPERTIES = Map.of("delta.appendOnly", "true");

  /** On a local disk, a log store excludes only the writers that share its instance. */
  private static final Map<String, Object> LOCKS = new ConcurrentHashMap<>();

  private final SparkSession spark;
  private final String path;
  private final CommitLog log;
  private final StructType columns;
  private final String writerId;
  private final Object lock;

  /** {@code columns} has a BIGINT {@code sequence}, which holds each row's number. */
  public NumberedAppends(
      SparkSession spark, FileAccess storage, String path, StructType columns, String writerId) {
    this.spark = spark;
    this.path = path;
    this.log = new CommitLog(storage, path);
    this.columns = columns;
    this.writerId = writerId;
    this.lock = LOCKS.computeIfAbsent(path, key -> new Object());
  }

  /**
   * Commits nothing if another writer has used the number.
   *
   * @param after the version at which the number was still free; -1 if there was no table
   */
  public void append(List<Row> rows, long number, long after, String token) {
    Configuration hadoop = spark.sessionState().newHadoopConf();
    Optional<String> store =
        Databricks.hosts(spark) || !mayFollow(after) ? Optional.empty() : logStoreClass(hadoop);
    synchronized (lock) {
      if (store.isEmpty()) {
        appendByDelta(rows, number, after, token);
        return;
      }
      try {
        Path file = new Path(log.commitFile(after + 1));
        if (after < 0) {
          file.getFileSystem(hadoop).mkdirs(file.getParent());
        }
        LogStores.open(store.get(), hadoop)
            .write(
                file.getFileSystem(hadoop).makeQualified(file),
                actions(rows, number, after, token, hadoop).iterator(),
                false,
                hadoop);
      } catch (FileAlreadyExistsException e) {
        throw new ConcurrentModificationException(e);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  public void compact() {
    synchronized (lock) {
      DeltaTable.forPath(spark, path).optimize().executeCompaction();
    }
  }

  /**
   * Whether the commit after a version may be written here. It may if the table has no special
   * features, which is so after a commit of ours, or if Delta's checksum file says so.
   */
  private boolean mayFollow(long version) {
    if (version < 0) {
      return true;
    }
    if ((version + 1) % VERSIONS_BETWEEN_CHECKPOINTS == 0) {
      return false;
    }
    List<String> engines = new ArrayList<>();
    log.forEachAction(version, action -> engines.add(action.at("/commitInfo/engineInfo").asText()));
    return engines.contains(ENGINE) || log.checksum(version).filter(this::isPlain).isPresent();
  }

  private boolean isPlain(JsonNode checksum) {
    JsonNode metadata = checksum.path("metadata");
    return checksum.at("/protocol/minWriterVersion").asInt() == 2
        && metadata.path("partitionColumns").isEmpty()
        && metadata.path("schemaString").asText().equals(columns.json());
  }

  /** The log store that Delta itself would use; empty where that is not certain. */
  private Optional<String> logStoreClass(Configuration hadoop) {
    SparkConf settings = spark.sparkContext().getConf();
    String scheme = LogStores.schemeOf(path, hadoop);
    return LogStores.chosen(key -> settings.get(key, ""), scheme)
        .or(
            () ->
                Optional.of("io.delta.storage.HDFSLogStore")
                    .filter(plain -> scheme.matches("file|hdfs")))
        .filter(
            name -> !name.startsWith("org.apache.spark.") && !name.startsWith("com.databricks."));
  }

  /** Writes the rows' file, and returns the lines of the commit that adds it. */
  private List<String> actions(
      List<Row> rows, long number, long after, String token, Configuration hadoop)
      throws IOException {
    String name = "part-" + UUID.randomUUID() + ".snappy.parquet";
    long size = ParquetRows.write(rows, columns, new Path(path, name), hadoop);
    long now = Instant.now().toEpochMilli();

    List<ObjectNode> actions = new ArrayList<>();
    ObjectNode info =
        add(actions, "commitInfo")
            .put("timestamp", now)
            .put("operation", "WRITE")
            .put("isBlindAppend", false)
            .put("userMetadata", token)
            .put("engineInfo", ENGINE);
    info.putObject("operationParameters");
    if (after >= 0) {
      info.put("readVersion", after);
    } else {
      add(actions, "protocol").put("minReaderVersion", 1).put("minWriterVersion", 2);
      ObjectNode metadata =
          add(actions, "metaData")
              .put("id", UUID.randomUUID().toString())
              .put("schemaString", columns.json())
              .put("createdTime", now);
      metadata.putObject("format").put("provider", "parquet").putObject("options");
      metadata.putArray("partitionColumns");
      PROPERTIES.forEach(metadata.putObject("configuration")::put);
    }
    add(actions, "txn").put("appId", writerId).put("version", number).put("lastUpdated", now);

    ObjectNode statistics = JsonNodeFactory.instance.objectNode().put("numRecords", rows.size());
    statistics.putObject("minValues").put("sequence", number);
    statistics.putObject("maxValues").put("sequence", number);
    add(actions, "add")
        .put("path", name)
        .put("size", size)
        .put("modificationTime", now)
        .put("dataChange", true)
        .put("stats", statistics.toString())
        .putObject("partitionValues");
    return actions.stream().map(ObjectNode::toString).toList();
  }

  /** Adds an action, and returns its empty body. */
  private static ObjectNode add(List<ObjectNode> actions, String name) {
    ObjectNode action = JsonNodeFactory.instance.objectNode();
    actions.add(action);
    return action.putObject(name);
  }

  private void appendByDelta(List<Row> rows, long number, long after, String token) {
    spark
        .createDataFrame(rows, columns)
        .coalesce(1 + rows.size() / 50_000)
        .write()
        .format("delta")
        .mode("append")
        .options(after < 0 ? PROPERTIES : Map.<String, String>of())
        .option("mergeSchema", true)
        .option("txnAppId", writerId)
        .option("txnVersion", number)
        .option("userMetadata", token)
        .save(path);
  }
}
