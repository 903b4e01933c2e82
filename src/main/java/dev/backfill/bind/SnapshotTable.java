package dev.backfill.bind;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Captures;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.Input;
import dev.backfill.source.PlainInput;
import dev.backfill.source.TableInput;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.RunClock;
import dev.backfill.time.Sql;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot, pinned: its stored versions, its captures, and the rows that its query gives now. A
 * command that is going to capture it, or that shows what one would do, sees those rows as one more
 * capture.
 */
public final class SnapshotTable {
  public static final String FROM = "valid_from";
  public static final String TO = "valid_to";

  private final TableSpec spec;
  private final SnapshotQuery query;
  private final StoredTable table;
  private final Supplier<Ledger> ledger;
  private final RunClock clock;
  private final Instant began;
  private final Layout layout;
  private @Nullable Snapshot stored;
  private @Nullable Captures past;
  private @Nullable Captures all;
  private @Nullable Instant next;
  private @Nullable RuntimeException failure;
  private boolean isPending;
  private boolean isCaptured;

  /** {@code began} is the time before the query's sources were pinned. */
  SnapshotTable(
      SnapshotQuery query,
      StoredTable table,
      Supplier<Ledger> ledger,
      RunClock clock,
      Instant began,
      boolean isPending) {
    this.spec = query.spec();
    this.query = query;
    this.table = table;
    this.ledger = ledger;
    this.clock = clock;
    this.began = began;
    this.stored = table.latest().orElse(null);
    this.isPending = isPending || stored == null;
    this.layout = query.layoutIn(stored == null ? null : stored.rows().schema());
    table.requireWritable(new TableShape(layout, null));
  }

  public TableSpec spec() {
    return spec;
  }

  public SnapshotQuery query() {
    return query;
  }

  public StoredTable table() {
    return table;
  }

  /** With the columns that only older versions have, and the two times. */
  public Layout layout() {
    return layout;
  }

  /** "" if the table does not exist. */
  public synchronized String snapshotId() {
    return stored == null ? "" : stored.id();
  }

  /** Whether this command has captured it. */
  public synchronized boolean isCaptured() {
    return isCaptured;
  }

  /** Pins the table again, since a capture has landed: this command's, or a rival's before it. */
  public synchronized void reload(boolean isOwn) {
    stored = table.latest().orElse(null);
    past = null;
    all = null;
    isPending = !isOwn;
    isCaptured = isOwn;
  }

  /** No partition may be computed from a capture that has not landed. */
  public synchronized void fail(RuntimeException cause) {
    failure = cause;
  }

  public synchronized void requireUsable() {
    if (failure != null) {
      throw failure;
    }
  }

  /**
   * The captures that have landed. The ledger has them, unless the table has had another commit.
   */
  public synchronized Captures past() {
    if (past == null) {
      Ledger now = ledger.get();
      Map.Entry<Instant, Evidence> last = now.captures(spec.name()).lastEntry();
      Captures recorded = Captures.onRecord(now, spec.name());
      past =
          stored != null && last != null && last.getValue().targetStamp().equals(stored.id())
              ? recorded
              : recounted(recorded);
      next = isPending ? past.next(clock, began).orElse(null) : null;
    }
    return past;
  }

  /** The time of the capture to come, if there is one. */
  public synchronized Optional<Instant> pending() {
    past();
    return Optional.ofNullable(next);
  }

  /** With the capture to come. Refuses rows that it could not take. */
  synchronized Captures captures() {
    if (all == null) {
      all = pending().map(time -> past().plus(time, current())).orElseGet(this::past);
    }
    return all;
  }

  /** The digest of the rows that the query gives now. */
  public Digest current() {
    return query.digest(values());
  }

  private Captures recounted(Captures recorded) {
    NavigableMap<Instant, Digest> steps = new TreeMap<>();
    recorded.digests().keySet().forEach(time -> steps.put(time, Digest.EMPTY));
    if (stored != null) {
      changesBy(FROM, storedRows())
          .forEach((time, opened) -> steps.merge(time, opened, Digest::plus));
      changesBy(TO, storedRows().where(col(TO).isNotNull()))
          .forEach((time, closed) -> steps.merge(time, Digest.EMPTY.minus(closed), Digest::plus));
    }
    Digest valid = Digest.EMPTY;
    for (Map.Entry<Instant, Digest> step : steps.entrySet()) {
      valid = valid.plus(step.getValue());
      step.setValue(valid);
      if (valid.rows() <= 0
          && recorded.digests().getOrDefault(step.getKey(), Digest.EMPTY).rows() > 0) {
        throw query.refused(
            "%s no longer holds the rows that were captured at %s."
                .formatted(spec.location(), step.getKey()),
            "restore that table. To start a new history, give the snapshot another name.");
      }
    }
    return new Captures(steps);
  }

  private Map<Instant, Digest> changesBy(String column, Dataset<Row> rows) {
    Map<Instant, Digest> changes = new HashMap<>();
    for (Row row :
        rows.groupBy(functions.unix_micros(col(column)))
            .agg(Digests.ofGroup(values().schema()))
            .collectAsList()) {
      Instant time =
          row.isNullAt(0) ? Window.DUSK : Instant.EPOCH.plus(row.getLong(0), ChronoUnit.MICROS);
      if (time.isAfter(clock.time().plus(3650, ChronoUnit.DAYS))) {
        throw query.refused(
            "%s has a %s that is NULL or far in the future.".formatted(spec.location(), column),
            "give every version its valid_from, and set valid_to to NULL where it is still valid.");
      }
      changes.put(time, Digests.read(row.getStruct(1)));
    }
    return changes;
  }

  /** Without the two times. */
  public Layout values() {
    return new Layout(
        spec.name(),
        new StructType(
            Stream.of(layout.schema().fields())
                .filter(field -> !isTime(field.name()))
                .toArray(StructField[]::new)),
        null,
        Grain.NONE,
        layout.zone());
  }

  static boolean isTime(String column) {
    return column.equalsIgnoreCase(FROM) || column.equalsIgnoreCase(TO);
  }

  private Dataset<Row> storedRows() {
    return layout.conform(stored == null ? query.rows().limit(0) : stored.rows());
  }

  /**
   * The versions that are valid now, as a capture leaves them: kept or closed, and new ones beside
   * them.
   */
  public synchronized Dataset<Row> capturedAt(Instant time) {
    Layout values = values();
    Column hash = Digests.ofRow(values.schema());
    Column value = functions.struct(columns(values.schema()));
    Dataset<Row> old =
        storedRows()
            .where(col(TO).isNull())
            .select(value.as("old"), hash.as("old_hash"), col(FROM));
    Dataset<Row> now = values.conform(query.rows()).select(value.as("new"), hash.as("new_hash"));
    Column same =
        spec.key().stream()
            .map(key -> col("old." + Sql.name(key)).eqNullSafe(col("new." + Sql.name(key))))
            .reduce(col("old_hash").equalTo(col("new_hash")), Column::and);
    return layout.conform(
        old.join(now, same, "full")
            .select(
                functions.coalesce(col("old"), col("new")).as("version"),
                functions.coalesce(col(FROM), lit(time)).as(FROM),
                when(col("new_hash").isNull(), lit(time)).as(TO))
            .select("version.*", FROM, TO));
  }

  private boolean isAboutToChange() {
    return pending().isPresent() && !past().endsWith(current());
  }

  /** Every version, with its two times. */
  synchronized Dataset<Row> versions() {

    return isAboutToChange()
        ? storedRows().where(col(TO).isNotNull()).union(capturedAt(pending().orElseThrow()))
        : storedRows();
  }

  /** The query's columns, in the types that are stored. */
  StructType visible() {
    return new StructType(
        Stream.of(query.schema().fieldNames())
            .map(name -> SafeCast.field(layout.schema(), name).orElseThrow())
            .toArray(StructField[]::new));
  }

  /** What a reader sees: with every version, the two times too. */
  StructType schema(boolean everyVersion) {
    return everyVersion
        ? visible().add(FROM, DataTypes.TimestampType).add(TO, DataTypes.TimestampType)
        : visible();
  }

  /** What a query sees of one capture. */
  synchronized Dataset<Row> rowsAt(Instant capture) {
    Dataset<Row> rows =
        pending().filter(capture::equals).isPresent()
            ? layout.conform(query.rows())
            : validBetween(storedRows(), capture, capture);
    return rows.select(columns(visible()));
  }

  static Dataset<Row> validBetween(Dataset<Row> versions, Instant first, Instant last) {
    return versions.where(
        col(FROM).leq(lit(last)).and(col(TO).isNull().or(col(TO).gt(lit(first)))));
  }

  /** The latest capture, or every version. */
  synchronized Input asInput(boolean everyVersion) {
    if (!everyVersion) {
      return new PlainInput(
          (isPending ? layout.conform(query.rows()) : storedRows().where(col(TO).isNull()))
              .select(columns(visible())),
          null,
          "its latest capture");
    }
    Column[] shown = columns(schema(true));
    return stored == null
        ? new PlainInput(capturedAt(began).select(shown), null, "its first capture")
        : isAboutToChange()
            ? new PlainInput(versions().select(shown), null, "the capture to come")
            : new TableInput(stored, rows -> layout.conform(rows).select(shown), null);
  }

  private static Column[] columns(StructType schema) {
    return Stream.of(schema.fieldNames()).map(name -> col(Sql.name(name))).toArray(Column[]::new);
  }
}
