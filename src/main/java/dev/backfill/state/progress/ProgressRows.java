package dev.backfill.state.progress;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Labelled;
import dev.backfill.api.Reason;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.state.StateJson;
import dev.backfill.state.migrate.Migration;
import java.time.Instant;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The progress table's columns, and entries and backfills' records as its rows. */
final class ProgressRows {
  /** Not from DDL, whose parser takes a second to load. */
  static final StructType SCHEMA =
      new StructType()
          .add("backfill_id", DataTypes.StringType)
          .add("table_name", DataTypes.StringType)
          .add("partition", DataTypes.StringType)
          .add("status", DataTypes.StringType)
          .add("reason", DataTypes.StringType)
          .add("started_at", DataTypes.TimestampType)
          .add("completed_at", DataTypes.TimestampType)
          .add("error_message", DataTypes.StringType)
          .add("row_count", DataTypes.LongType)
          .add("detail", DataTypes.StringType)
          .add("sequence", DataTypes.LongType)
          .add("format_version", DataTypes.IntegerType)
          .add("location", DataTypes.StringType);

  private ProgressRows() {}

  static Row of(ProgressLine line, Instant now) {
    Entry entry = line.entry();
    return entry == null
        ? of(requireNonNull(line.record()), line.sequence(), now)
        : of(entry, line.sequence(), line.location());
  }

  private static Row of(Entry entry, long sequence, @Nullable String location) {
    Evidence evidence = entry.evidence();
    Reason reason = entry.reason();
    return RowFactory.create(
        entry.backfillId(),
        entry.table(),
        entry.partition(),
        entry.kind().label(),
        reason == null ? null : reason.label(),
        entry.startedAt(),
        entry.completedAt(),
        entry.error(),
        evidence == null ? null : evidence.digest().rows(),
        evidence == null ? null : StateJson.write(evidence),
        sequence,
        StateJson.FORMAT_VERSION,
        location);
  }

  private static Row of(BackfillRecord record, long sequence, Instant now) {
    return RowFactory.create(
        record.id(),
        null,
        null,
        record.state().label(),
        record.request().reason(),
        record.startedAt(),
        now,
        null,
        null,
        StateJson.write(record),
        sequence,
        StateJson.FORMAT_VERSION,
        null);
  }

  static ProgressLine line(Row row) {
    return row.isNullAt(1)
        ? new ProgressLine(
            sequence(row), Migration.backfill(format(row), row.getString(9)), null, null)
        : new ProgressLine(sequence(row), null, entry(row), row.getString(12));
  }

  static Entry entry(Row row) {
    return new Entry(
        row.getString(0),
        row.getString(1).intern(),
        row.getString(2),
        Labelled.find(Entry.Kind.class, row.getString(3)).orElseThrow(),
        row.isNullAt(4) ? null : Labelled.find(Reason.class, row.getString(4)).orElseThrow(),
        row.getInstant(5),
        row.isNullAt(6) ? null : row.getInstant(6),
        row.getString(7),
        row.isNullAt(9) ? null : Migration.evidence(format(row), row.getString(9)));
  }

  static long sequence(Row row) {
    return row.getLong(10);
  }

  static int format(Row row) {
    return row.getInt(11);
  }
}
