package dev.backfill.state;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.table.delta.CommitLog;
import dev.backfill.table.delta.Commits;
import dev.backfill.table.delta.DeltaSnapshot;
import io.delta.tables.DeltaTable;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The append-only Delta table that records what was claimed and finished.
 *
 * <p>Appends are numbered, and Delta's transaction ids let each number land once. So an append
 * lands only if its writer has seen all earlier ones, which orders claims without a lock.
 */
public final class ProgressTable {
  private static final int APPENDS_BETWEEN_COMPACTIONS = 50;

  private final SparkSession spark;
  private final FileAccess storage;
  private final String path;
  private final CommitLog log;
  private final Recap recap;
  private @Nullable DeltaSnapshot pin;
  private long version = -1;
  private boolean appended;

  /** What to append, decided on the newest ledger. */
  public record Append(List<Header> headers, List<Entry> entries) {
    public static Append of(Header header) {
      return new Append(List.of(header), List.of());
    }
  }

  /** A backfill's size and the time spent in its batches. */
  public record Effort(long partitions, long failed, Duration took) {}

  public ProgressTable(SparkSession spark, FileAccess storage, String state) {
    this.spark = spark;
    this.storage = storage;
    this.path = state + "/progress";
    this.log = new CommitLog(storage, path);
    this.recap = new Recap(storage, state);
  }

  /** The ledger as of now. Costs one listing when nobody else has written. */
  public Ledger ledger() {
    long latest = log.latestVersion();
    if (version < 0 && latest >= 0 && recap.load(log.stamp(latest))) {
      version = latest;
    } else if (latest != version) {
      rows().ifPresent(this::catchUp);
    }
    return recap.ledger();
  }

  /** Ends a command. After one that appended, the next starts without reading the table. */
  public void leaveRecap() {
    if (appended) {
      try {
        ledger();
        recap.save(log.stamp(version));
      } catch (UncheckedIOException e) {
        // The work is on record, and the next command reads the table instead.
      }
    }
  }

  private void catchUp(Dataset<Row> all) {
    // Only the last row of each kind bears on a partition's present state.
    List<Row> rows =
        new ArrayList<>(
            all.where(col("sequence").gt(recap.sequence()))
                .withColumn(
                    "newest",
                    expr(
                        "row_number() OVER (PARTITION BY table_name, partition, status, IF(table_name IS NULL OR status LIKE 'stage%', backfill_id, '') ORDER BY sequence DESC)"))
                .where("newest = 1")
                .collectAsList());
    rows.forEach(row -> StateJson.requireKnownFormat(row.getInt(11), path));
    rows.sort(Comparator.comparingLong(ProgressRows::sequence));
    rows.forEach(row -> recap.add(ProgressRows.line(row)));
    version = requireNonNull(pin).version();
  }

  /**
   * Appends atomically with the look at the ledger: if another writer comes first, {@code decide}
   * is asked again.
   *
   * @return the append's number
   */
  public long append(Function<Ledger, Append> decide) {
    String tag = "backfill progress " + UUID.randomUUID();
    List<Append> decided = new ArrayList<>();
    ledger();
    long before = version;
    long landed =
        Commits.land(
            () -> {
              Append append = decide.apply(ledger());
              decided.add(0, append);
              if (!isEmpty(append)) {
                write(append, tag);
              }
            },
            () ->
                !decided.isEmpty() && isEmpty(decided.get(0))
                    ? Optional.of(-1L)
                    : log.find(tag, before));
    appended |= landed >= 0;
    if (landed <= version) {
      // There was nothing to append, or the ledger has already read it back.
      return recap.sequence();
    }
    long sequence = recap.sequence() + 1;
    version = landed;
    decided.get(0).headers().forEach(header -> recap.add(new Recap.Line(sequence, header, null)));
    decided.get(0).entries().forEach(entry -> recap.add(new Recap.Line(sequence, null, entry)));
    compactIfDue();
    return sequence;
  }

  private static boolean isEmpty(Append append) {
    return append.headers().isEmpty() && append.entries().isEmpty();
  }

  private void write(Append append, String tag) {
    long next = recap.sequence() + 1;
    Instant now = Instant.now();
    List<Row> rows =
        Stream.concat(
                append.headers().stream().map(header -> ProgressRows.of(header, next, now)),
                append.entries().stream().map(entry -> ProgressRows.of(entry, next)))
            .toList();
    Dataset<Row> frame = spark.createDataFrame(rows, ProgressRows.SCHEMA);
    frame
        .coalesce(1 + rows.size() / 50_000)
        .write()
        .format("delta")
        .mode("append")
        .options(version < 0 ? Map.of("delta.appendOnly", "true") : Map.<String, String>of())
        .option("txnAppId", "backfill-progress")
        .option("txnVersion", next)
        .option("userMetadata", tag)
        .save(path);
  }

  private void compactIfDue() {
    if (recap.sequence() % APPENDS_BETWEEN_COMPACTIONS == 0) {
      try {
        DeltaTable.forPath(spark, path).optimize().executeCompaction();
      } catch (RuntimeException e) {
        // Small files only slow a read, and the next compaction takes them.
      }
    }
  }

  /** A backfill's own entries, oldest first, whatever has followed them. */
  public List<Entry> entriesOf(String id) {
    return collect(col("backfill_id").equalTo(id).and(expr("status != 'confirmed'")));
  }

  /** The success that a backfill found in a partition. */
  public Optional<Entry> lastSuccessBefore(String id, String table, String partition) {
    List<Entry> history =
        collect(col("table_name").equalTo(table).and(col("partition").equalTo(partition)));
    return history.stream()
        .takeWhile(entry -> !entry.backfillId().equals(id))
        .filter(entry -> entry.kind() == Entry.Kind.SUCCESS)
        .reduce((older, newer) -> newer);
  }

  public Map<String, Effort> efforts() {
    Map<String, Effort> efforts = new HashMap<>();
    rows()
        .ifPresent(
            all -> {
              Dataset<Row> work =
                  all.where(
                      "table_name IS NOT NULL AND status NOT IN ('pending', 'confirmed', 'skipped')");
              Dataset<Row> counts =
                  work.groupBy("backfill_id", "table_name", "partition")
                      .agg(expr("max_by(status, sequence) AS last"))
                      .groupBy("backfill_id")
                      .agg(expr("count(*)"), expr("count_if(last LIKE '%failed')"));
              Dataset<Row> times =
                  work.groupBy("backfill_id", "sequence")
                      .agg(
                          expr(
                              "max(unix_millis(completed_at) - unix_millis(started_at)) AS millis"))
                      .groupBy("backfill_id")
                      .sum("millis");
              counts
                  .join(times, "backfill_id")
                  .collectAsList()
                  .forEach(
                      row ->
                          efforts.put(
                              row.getString(0),
                              new Effort(
                                  row.getLong(1),
                                  row.getLong(2),
                                  Duration.ofMillis(row.getLong(3)))));
            });
    return efforts;
  }

  private List<Entry> collect(Column condition) {
    return rows()
        .map(all -> all.where(condition.and(col("table_name").isNotNull())).collectAsList())
        .orElse(List.of())
        .stream()
        .sorted(Comparator.comparingLong(ProgressRows::sequence))
        .map(ProgressRows::entry)
        .toList();
  }

  private Optional<Dataset<Row>> rows() {
    pin = DeltaSnapshot.latest(spark, storage, path, pin).orElse(null);
    return Optional.ofNullable(pin)
        .map(held -> held.rows().selectExpr(ProgressRows.SCHEMA.fieldNames()));
  }
}
