package dev.backfill.table.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.Databricks;
import io.delta.tables.DeltaTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Adds a few rows at a time to an append-only Delta table, each number once. Delta's own writer
 * takes several Spark jobs for that, and nine seconds in a new JVM. So a table that asks nothing
 * special of its writers gets a file and a commit by the open protocol.
 */
public final class NumberedAppends {
  /** Delta writes a checkpoint after each tenth version, if that commit is its own. */
  private static final int VERSIONS_BETWEEN_CHECKPOINTS = 50;

  private static final ObjectMapper JSON = new ObjectMapper();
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
    Optional<LogWriter> writer =
        Databricks.hosts(spark) || !mayFollow(after) ? Optional.empty() : LogWriter.at(spark, path);
    synchronized (lock) {
      if (writer.isEmpty()) {
        appendByDelta(rows, number, after, token);
        return;
      }
      try {
        writer.get().commit(log.commitFile(after + 1), written(rows, number, after, token));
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

  /** Our own commit shows that the table is plain. After Delta's, its checksum file must. */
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

  private Map<String, JsonNode> written(List<Row> rows, long number, long after, String token)
      throws IOException {
    Configuration hadoop = spark.sessionState().newHadoopConf();
    String name = "part-" + UUID.randomUUID() + ".snappy.parquet";
    long size = ParquetRows.write(rows, columns, new Path(path, name), hadoop);
    long now = Instant.now().toEpochMilli();
    Map<String, JsonNode> actions = new LinkedHashMap<>();
    actions.put("commitInfo", LogWriter.info("WRITE", after, token).put("engineInfo", ENGINE));
    if (after < 0) {
      Path folder = new Path(log.commitFile(0)).getParent();
      folder.getFileSystem(hadoop).mkdirs(folder);
      actions.put("protocol", tree(Map.of("minReaderVersion", 1, "minWriterVersion", 2)));
      actions.put(
          "metaData",
          tree(
              Map.of(
                  "id",
                  UUID.randomUUID().toString(),
                  "format",
                  Map.of("provider", "parquet", "options", Map.of()),
                  "schemaString",
                  columns.json(),
                  "partitionColumns",
                  List.of(),
                  "configuration",
                  PROPERTIES,
                  "createdTime",
                  now)));
    }
    actions.put("txn", tree(Map.of("appId", writerId, "version", number, "lastUpdated", now)));
    Map<String, Long> bound = Map.of("sequence", number);
    String statistics =
        tree(Map.of("numRecords", rows.size(), "minValues", bound, "maxValues", bound)).toString();
    actions.put(
        "add",
        tree(
            Map.of(
                "path",
                name,
                "partitionValues",
                Map.of(),
                "size",
                size,
                "modificationTime",
                now,
                "dataChange",
                true,
                "stats",
                statistics)));
    return actions;
  }

  private static JsonNode tree(Map<String, ?> fields) {
    return JSON.valueToTree(fields);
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
