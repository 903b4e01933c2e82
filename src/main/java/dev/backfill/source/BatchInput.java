package dev.backfill.source;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.InputMark;
import dev.backfill.plan.RowCounts;
import dev.backfill.rows.CachedRows;
import dev.backfill.rows.Digests;
import dev.backfill.time.Grain;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an input that one batch needs. A costly input is read once and held until this is
 * closed.
 */
public final class BatchInput implements AutoCloseable {
  private final Input input;
  private final Dataset<Row> rows;
  private final Dataset<Row> toDigest;

  public BatchInput(Input input, Windows windows, boolean asPlainFiles) {
    this.input = input;
    Dataset<Row> read = asPlainFiles ? input.plainFiles(windows) : input.rows(windows);
    this.rows = input.isCostly() ? CachedRows.privately(read) : read;
    this.toDigest = input.rowsToDigest(windows).orElse(rows);
  }

  /** What a query sees. */
  public Dataset<Row> cut(Windows windows) {
    TimeColumn time = input.time();
    return time == null || windows.covers(Window.ALL) ? rows : rows.where(time.scanSql(windows));
  }

  /**
   * Counts rows by day or hour, and those with no time. It also meets any time that is in the wrong
   * form.
   *
   * @param digested the columns to take a digest of, if any
   */
  public InputDigests profile(Windows windows, Grain unit, @Nullable StructType digested) {
    TimeColumn time = input.time();
    Dataset<Row> read =
        time == null || windows.covers(Window.ALL)
            ? toDigest
            : toDigest.where(time.withinOrTimelessSql(windows));
    // Where values are few, grouping by them spares a time zone conversion for every row.
    boolean byValue = time != null && time.resolution() != Grain.HOUR;
    Column start = time == null ? lit(0L) : expr(time.unitSql(unit));
    Column[] groups =
        time != null && byValue
            ? time.columns().stream().map(name -> col(Sql.name(name))).toArray(Column[]::new)
            : new Column[] {start.as("start")};
    Dataset<Row> totals =
        read.groupBy(groups)
            .agg(
                (digested != null ? Digests.ofGroup(digested) : Digests.ofCountAlone())
                    .as("_digest"),
                (time == null || byValue
                        ? lit(null)
                        : expr("unix_micros(min(" + time.instantSql() + "))"))
                    .as("_earliest"));
    NavigableMap<Instant, Digest> units = new TreeMap<>();
    NavigableMap<Instant, InputMark.Oldest> counts = new TreeMap<>();
    Digest timeless = Digest.EMPTY;
    for (Row row :
        totals
            .select(byValue ? start : col("start"), col("_digest"), col("_earliest"))
            .collectAsList()) {
      Digest digest = Digests.read(row.getStruct(1));
      if (row.isNullAt(0)) {
        timeless = timeless.plus(digest);
      } else {
        Instant begin = Instant.ofEpochSecond(row.getLong(0));
        long count = units.merge(begin, digest, Digest::plus).rows();
        counts.put(
            begin,
            new InputMark.Oldest(
                row.isNullAt(2) ? begin : Instant.EPOCH.plus(row.getLong(2), ChronoUnit.MICROS),
                count));
      }
    }
    return new InputDigests(units, timeless, new RowCounts(windows, unit, counts));
  }

  @Override
  public void close() {
    if (input.isCostly()) {
      rows.unpersist();
    }
  }
}
