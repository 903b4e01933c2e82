package dev.backfill.source;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.plan.Digest;
import dev.backfill.rows.Digests;
import dev.backfill.time.Grain;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** The rows of an input that one batch needs. A costly input is read once and held until this is closed. */
public final class Slice implements AutoCloseable {
  private final Input input;
  private final Dataset<Row> rows;

  public Slice(Input input, Windows windows) {
    this.input = input;
    Dataset<Row> read = input.rows(windows);
    // Spark's cache is shared by equal plans; the marker keeps this copy apart from another run's.
    this.rows = input.isCostly() ? read.where(lit(UUID.randomUUID().toString()).isNotNull()).persist() : read;
  }

  /** What a query sees. */
  public Dataset<Row> cut(Windows windows) {
    TimeColumn time = input.time();
    return time == null ? rows : rows.where(time.scanSql(windows));
  }

  /** Counts rows by day or hour, and those with no time. It also meets any time that is in the wrong form. */
  public Profile profile(Windows windows, Grain unit, boolean withDigest) {
    TimeColumn time = input.time();
    Dataset<Row> read = time == null ? rows : rows.where(time.withinSql(windows) + " OR " + time.instantSql() + " IS NULL");
    Column start = time == null ? lit(0L) : expr(time.unitSql(unit));
    NavigableMap<Instant, Digest> units = new TreeMap<>();
    long timeless = 0;
    for (Row row : read.groupBy(start.as("start")).agg(functions.count(lit(1)), Digests.sumOf(withDigest ? Digests.ofRow(rows.schema()) : lit(0L))).collectAsList()) {
      if (row.isNullAt(0)) {
        timeless = row.getLong(1);
      } else {
        units.put(Instant.ofEpochSecond(row.getLong(0)), Digests.read(row.getLong(1), row.getDecimal(2)));
      }
    }
    return new Profile(units, timeless);
  }

  @Override
  public void close() {
    if (input.isCostly()) {
      rows.unpersist();
    }
  }
}
