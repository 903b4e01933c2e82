package dev.backfill.state.backup;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.io.Json;
import dev.backfill.ledger.Backup;
import dev.backfill.rows.Layout;
import dev.backfill.state.Scratch;
import dev.backfill.state.StateJson;
import dev.backfill.state.migrate.Migration;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** The files of one backfill's backups of one table: for each commit, its rows and a record. */
public final class Backups {
  /** On S3, committing a file takes dozens of requests, so a small backup is one file. */
  private static final long ROWS_IN_ONE_FILE = 500_000;

  private final SparkSession spark;
  private final FileAccess files;
  private final String folder;
  private final Map<String, Backup> parsed = new HashMap<>();

  public Backups(SparkSession spark, FileAccess files, String folder) {
    this.spark = spark;
    this.files = files;
    this.folder = folder;
  }

  /** As they are now, oldest first: another run of the same backfill may add to them. */
  public List<Backup> list() {
    return Migration.backups(
        files.list(folder).stream()
            .map(file -> file.getPath().toString())
            .filter(path -> path.endsWith(".json"))
            .map(path -> parsed.computeIfAbsent(path, this::read))
            .toList());
  }

  private Backup read(String path) {
    try {
      String json = files.readText(path);
      StateJson.requireKnownFormat(Json.parse(json).path("formatVersion").asInt(), path);
      Backup backup = StateJson.read(json, Backup.class);
      requireNonNull(backup.items(), "it lists no partitions");
      return backup;
    } catch (BackfillException e) {
      throw e;
    } catch (RuntimeException e) {
      throw BackfillException.refused(
          "Cannot read the backup record " + path + ".",
          Errors.describe(e),
          "restore the file, or backfill with the old query under another id.",
          e);
    }
  }

  /** Copies the stored rows of the items' partitions, and then writes the record. */
  public Backup save(
      StoredRows stored, Map<Partition, Backup.Item> items, String token, boolean rebuilt) {
    int number =
        list().stream()
            .mapToInt(earlier -> Integer.parseInt(earlier.folder().substring(0, 6)) + 1)
            .max()
            .orElse(0);
    String name = String.format(Locale.ROOT, "%06d-%s", number, UUID.randomUUID());
    long count = stored.summaries().total(items.keySet()).rows();
    Dataset<Row> rows = stored.rows();
    if (rows != null && count > 0) {
      Dataset<Row> cut = stored.layout().cut(rows, items.keySet());
      (count <= ROWS_IN_ONE_FILE ? cut.repartition(1) : cut)
          .write()
          .options(Scratch.NO_MARKER)
          .parquet(pathOf(name));
    }
    Snapshot snapshot = stored.snapshot();
    StructType schema =
        snapshot == null
            ? stored.layout().schema()
            : rebuilt ? snapshot.schemaToSave() : snapshot.rows().schema();
    Backup backup =
        new Backup(
            StateJson.FORMAT_VERSION,
            name,
            schema.json(),
            rebuilt,
            List.copyOf(items.values()),
            token,
            stored.snapshotId());
    files.createWhole(pathOf(name) + ".json", StateJson.write(backup));
    return backup;
  }

  /** For a backup whose commit certainly did not happen. */
  public void discard(Backup backup) {
    files.delete(pathOf(backup.folder()) + ".json");
    files.delete(pathOf(backup.folder()));
  }

  public String pathOf(String backupFolder) {
    return folder + "/" + backupFolder;
  }

  /** Some partitions' rows in one backup, as {@code convert} brings them to a layout's columns. */
  public Dataset<Row> rows(
      Backup backup,
      Collection<Partition> partitions,
      Layout layout,
      UnaryOperator<Dataset<Row>> convert) {
    return layout.cut(
        convert.apply(
            spark
                .read()
                .schema(schemaOf(backup))
                .parquet(FileAccess.literal(pathOf(backup.folder())))),
        partitions);
  }

  public Dataset<Row> none(Layout layout) {
    return spark.createDataFrame(List.<Row>of(), layout.schema());
  }

  /** All that one commit removed, unless its files are gone. */
  public Optional<Dataset<Row>> rows(Backup backup) {
    return Optional.of(pathOf(backup.folder()))
        .filter(files::exists)
        .map(path -> spark.read().schema(schemaOf(backup)).parquet(FileAccess.literal(path)));
  }

  public static StructType schemaOf(Backup backup) {
    return (StructType) DataType.fromJson(backup.schema());
  }
}
