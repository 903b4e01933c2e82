package dev.backfill.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.rows.Layout;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** One backfill's backups of one table. A partition's first backup is the one that counts. */
public final class Backups {
  /** On S3, committing a file takes dozens of requests, so a small backup is one file. */
  private static final long ROWS_IN_ONE_FILE = 500_000;

  private final SparkSession spark;
  private final FileAccess storage;
  private final String folder;
  private final List<Backup> all = new ArrayList<>();
  private final Map<String, Backup.Item> first = new HashMap<>();
  private final Map<String, Set<Digest>> written = new HashMap<>();

  Backups(SparkSession spark, FileAccess storage, String folder) {
    this.spark = spark;
    this.storage = storage;
    this.folder = folder;
    for (FileStatus file : storage.list(folder)) {
      if (file.getPath().getName().endsWith(".json")) {
        String json = storage.readText(file.getPath().toString());
        StateJson.requireKnownFormat(
            StateJson.read(json, JsonNode.class).path("formatVersion").asInt(),
            file.getPath().toString());
        all.add(StateJson.read(json, Backup.class));
      }
    }
    all.forEach(this::index);
  }

  private void index(Backup backup) {
    for (Backup.Item item : backup.items()) {
      first.putIfAbsent(item.partition(), item);
      written.computeIfAbsent(item.partition(), partition -> new HashSet<>()).add(item.after());
    }
  }

  public Set<String> partitionIds() {
    return first.keySet();
  }

  public Optional<Backup.Item> of(Partition partition) {
    return Optional.ofNullable(first.get(partition.id()));
  }

  /** Whether the backfill wrote such rows there, or was about to. */
  public boolean wrote(Partition partition, Digest digest) {
    return written.getOrDefault(partition.id(), Set.of()).contains(digest);
  }

  /** The table's schema at the last backup. */
  public StructType schema() {
    return schemaOf(all.get(all.size() - 1));
  }

  /** The table's schema before the backfill, if the backfill rebuilt it under another. */
  public Optional<StructType> schemaBeforeRebuild() {
    return all.stream().filter(Backup::rebuilt).findFirst().map(Backups::schemaOf);
  }

  /**
   * Copies the stored rows of the partitions that have no backup yet, then records the items.
   *
   * @param stored the table's rows, absent if it does not exist
   */
  public Backup save(
      Map<Partition, Backup.Item> items,
      @Nullable Dataset<Row> stored,
      Layout layout,
      boolean rebuilt) {
    String name = String.format(Locale.ROOT, "%06d-%s", all.size(), UUID.randomUUID());
    List<Partition> toCopy =
        items.entrySet().stream()
            .filter(item -> item.getValue().before().rows() > 0 && of(item.getKey()).isEmpty())
            .map(Map.Entry::getKey)
            .toList();
    if (stored != null && !toCopy.isEmpty()) {
      long count =
          toCopy.stream()
              .mapToLong(partition -> requireNonNull(items.get(partition)).before().rows())
              .sum();
      Dataset<Row> rows = layout.cut(stored, toCopy);
      (count <= ROWS_IN_ONE_FILE ? rows.repartition(1) : rows).write().parquet(folder + "/" + name);
    }
    Backup backup =
        new Backup(
            StateJson.FORMAT_VERSION,
            name,
            (stored == null ? layout.schema() : stored.schema()).json(),
            rebuilt,
            List.copyOf(items.values()));
    storage.createWhole(folder + "/" + name + ".json", StateJson.write(backup));
    all.add(backup);
    index(backup);
    return backup;
  }

  /** Forgets a backup whose commit certainly did not happen. */
  public void discard(Backup backup) {
    storage.delete(folder + "/" + backup.folder() + ".json");
    storage.delete(folder + "/" + backup.folder());
    all.remove(backup);
    first.clear();
    written.clear();
    all.forEach(this::index);
  }

  /** The backed-up rows of some partitions, in a layout's columns. */
  public Dataset<Row> rows(Collection<Partition> partitions, Layout layout) {
    Map<String, Partition> wanted =
        partitions.stream().collect(Collectors.toMap(Partition::id, partition -> partition));
    Dataset<Row> rows = spark.createDataFrame(List.<Row>of(), layout.schema());
    for (Backup backup : all) {
      List<Partition> here = new ArrayList<>();
      for (Backup.Item item : backup.items()) {
        Partition partition = wanted.remove(item.partition());
        if (partition != null && item.before().rows() > 0) {
          here.add(partition);
        }
      }
      if (!here.isEmpty()) {
        rows =
            rows.union(
                layout.cut(
                    layout.conform(
                        spark
                            .read()
                            .schema(schemaOf(backup))
                            .parquet(FileAccess.literal(folder + "/" + backup.folder()))),
                    here));
      }
    }
    return rows;
  }

  private static StructType schemaOf(Backup backup) {
    return (StructType) DataType.fromJson(backup.schema());
  }
}
