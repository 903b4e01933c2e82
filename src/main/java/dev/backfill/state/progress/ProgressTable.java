package dev.backfill.state.progress;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.StateJson;
import dev.backfill.state.migrate.Migration;
import dev.backfill.table.delta.CommitLog;
import dev.backfill.table.delta.Commits;
import dev.backfill.table.delta.DeltaSnapshot;
import dev.backfill.table.delta.NumberedAppends;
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
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Progress as a Delta table. Appends are numbered, and Delta's transaction ids let each land once.
 */
public final class ProgressTable implements ProgressStore {
  private static final int APPENDS_BETWEEN_COMPACTIONS = 50;

  private final SparkSession spark;
  private final FileAccess storage;
  private final String path;
  private final CommitLog log;

  private final LedgerCheckpoint checkpoint;
  private final Map<String, String> relocated;
  private @Nullable DeltaSnapshot snapshot;
  private long version = -1;
  private boolean appended;
  private boolean hasReadTable;

  /** A backfill's size and the time spent in its batches. */
  public record RunStats(long partitions, long failed, Duration took) {}

  /**
   * @param locations where the pipeline has each table
   * @param relocated the same for the tables that {@code --set} has put there
   */
  public ProgressTable(
      SparkSession spark,
      FileAccess storage,
      String state,
      Map<String, String> locations,
      Map<String, String> relocated) {
    this.relocated = relocated;
    this.spark = spark;
    this.storage = storage;
    this.path = state + "/progress";
    this.log = new CommitLog(storage, path);

    this.checkpoint = new LedgerCheckpoint(storage, state, locations);
  }

  /**
   * The progress table at its newest commit, as the last command left it for those without Spark.
   */
  public record Checkpointed(Ledger ledger, long sequence, Map<String, RunStats> stats) {}

  /** Empty unless the checkpoint is whole and current. */
  public static Optional<Checkpointed> checkpointed(
      FileAccess storage, String state, Map<String, String> locations) {
    CommitLog log = new CommitLog(storage, state + "/progress");
    LedgerCheckpoint checkpoint = new LedgerCheckpoint(storage, state, locations);
    return checkpoint.load(log.stamp(log.latestVersion()))
        ? checkpoint
            .runStats()
            .map(stats -> new Checkpointed(checkpoint.ledger(), checkpoint.sequence(), stats))
        : Optional.empty();
  }

  /** Costs one listing when nobody else has written. */
  @Override
  public Ledger ledger() {
    long latest = log.latestVersion();
    if (version < 0 && latest >= 0 && checkpoint.load(log.stamp(latest))) {
      version = latest;
    } else if (latest != version) {
      rows().ifPresent(this::catchUp);
      hasReadTable = true;
    }
    return checkpoint.ledger();
  }

  /** Whether anything was appended since the checkpoint was saved. */
  public boolean hasAppended() {
    return appended;
  }

  /** The number of the last append that {@link #ledger} has seen. */
  public long sequence() {
    return checkpoint.sequence();
  }

  /**
   * Saves the checkpoint after an append, so that the next command need not read the table.
   *
   * @param forQuickAnswers also saves it if it was out of date, and with the statistics, which a
   *     command without Spark needs
   */
  public void saveCheckpoint(boolean forQuickAnswers) {
    boolean mayRefresh = forQuickAnswers && version >= 0;
    if (appended || (mayRefresh && (hasReadTable || checkpoint.runStats().isEmpty()))) {
      try {
        ledger();
        if (mayRefresh) {
          runStats();
        }
        checkpoint.save(log.stamp(version));
        appended = false;
        hasReadTable = false;
      } catch (Exception e) {
        // The work is on record, and the next command reads the table instead.
      }
    }
  }

  private void catchUp(Dataset<Row> all) {
    // The last row of each ProgressLine.key.
    List<Row> rows =
        new ArrayList<>(
            all.where(col("sequence").gt(checkpoint.sequence()))
                .withColumn(
                    "newest",
                    expr(
                        "row_number() OVER (PARTITION BY table_name, partition, location, status, IF(table_name IS NULL OR status LIKE 'stage%' OR status = 'failed', backfill_id, ''), IF(status = 'failed', reason, '') ORDER BY sequence DESC)"))
                .where("newest = 1")
                .collectAsList());
    rows.forEach(row -> StateJson.requireKnownFormat(ProgressRows.format(row), path));
    rows.sort(Comparator.comparingLong(ProgressRows::sequence));
    rows.forEach(row -> checkpoint.addLatest(ProgressRows.line(row)));
    version = requireNonNull(snapshot).version();
  }

  @Override
  public long append(Function<Ledger, Append> decide) {
    String token = "backfill progress " + UUID.randomUUID();
    List<Append> decided = new ArrayList<>();
    ledger();
    long before = version;
    long landed =
        Commits.land(
            () -> {
              Append append = decide.apply(ledger());
              decided.add(0, append);
              if (!append.isEmpty()) {
                write(append, token);
              }
            },
            () ->
                !decided.isEmpty() && decided.get(0).isEmpty()
                    ? Optional.of(-1L)
                    : log.find(token, before));
    appended |= landed >= 0;
    if (landed <= version) {
      // Nothing was appended, or the ledger has read it back, as the last append that it knew of.
      return checkpoint.sequence();
    }
    long sequence = checkpoint.sequence() + 1;
    version = landed;
    checkpoint.addAppend(ProgressLine.of(sequence, decided.get(0), relocated));
    compactIfDue();
    return sequence;
  }

  private void write(Append append, String token) {
    long next = checkpoint.sequence() + 1;
    Instant now = Instant.now();
    List<Row> rows =
        ProgressLine.of(next, append, relocated).stream()
            .map(line -> ProgressRows.of(line, now))
            .toList();
    appends().append(rows, next, version, token);
  }

  private NumberedAppends appends() {
    return new NumberedAppends(spark, storage, path, ProgressRows.SCHEMA, "backfill-progress");
  }

  private void compactIfDue() {
    if (checkpoint.sequence() % APPENDS_BETWEEN_COMPACTIONS == 0) {
      try {
        appends().compact();
      } catch (Exception e) {
        // Small files only slow a read, and the next compaction takes them.
      }
    }
  }

  @Override
  public List<Entry> entriesOf(String id) {
    return collect(col("backfill_id").equalTo(id).and(expr("status != 'confirmed'")));
  }

  /** What each partition of a table held, by id, when a backfill made its last entry. */
  public Map<String, Evidence> standingAfter(String id, String table) {
    return standing(id, table, "max(sequence)");
  }

  /** The same, just before its first. */
  public Map<String, Evidence> standingBefore(String id, String table) {
    return standing(id, table, "min(sequence) - 1");
  }

  private Map<String, Evidence> standing(String id, String table, String sequence) {
    Map<String, Evidence> standing = new HashMap<>();
    rows()
        .ifPresent(
            all -> {
              Dataset<Row> entries = all.where(col("table_name").equalTo(table));
              Row last =
                  entries
                      .where(col("backfill_id").equalTo(id).and(expr("status != 'confirmed'")))
                      .agg(expr(sequence), expr("max(location)"))
                      .first();
              entries
                  .where(
                      col("sequence")
                          .leq(last.get(0))
                          .and(col("location").eqNullSafe(last.get(1)))
                          .and(expr("status IN ('success', 'undone')")))
                  .groupBy("partition")
                  .agg(expr("max_by(format_version, sequence)"), expr("max_by(detail, sequence)"))
                  .collectAsList()
                  .forEach(
                      row ->
                          standing.put(
                              row.getString(0),
                              Migration.evidence(row.getInt(1), row.getString(2))));
            });
    return standing;
  }

  /** By backfill id, as of the last {@link #ledger} or later. */
  public Map<String, RunStats> runStats() {
    if (version < 0) {
      ledger();
    }
    return checkpoint
        .runStats()
        .orElseGet(
            () -> {
              Map<String, RunStats> stats = runStatsInTable();
              if (snapshot != null && snapshot.version() == version) {
                checkpoint.setRunStats(stats);
              }
              return stats;
            });
  }

  private Map<String, RunStats> runStatsInTable() {
    Map<String, RunStats> stats = new HashMap<>();
    rows()
        .ifPresent(
            all -> {
              Dataset<Row> work =
                  all.where(
                      "table_name IS NOT NULL AND status NOT IN ('pending', 'confirmed', 'skipped', 'expired', 'stage-expired', 'withheld', 'captured')");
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
                          stats.put(
                              row.getString(0),
                              new RunStats(
                                  row.getLong(1),
                                  row.getLong(2),
                                  Duration.ofMillis(row.getLong(3)))));
            });
    return stats;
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
    snapshot = DeltaSnapshot.latest(spark, storage, path, snapshot).orElse(null);
    return Optional.ofNullable(snapshot)
        .map(held -> Migration.progress(held.rows()).selectExpr(ProgressRows.SCHEMA.fieldNames()));
  }
}
