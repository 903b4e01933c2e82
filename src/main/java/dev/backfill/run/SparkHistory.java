package dev.backfill.run;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.Totals;
import dev.backfill.bind.SnapshotTable;
import dev.backfill.ledger.Digest;
import dev.backfill.plan.Captures;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.run.commit.Capture;
import dev.backfill.run.commit.TableSink;
import dev.backfill.spark.Background;
import dev.backfill.state.Scratch;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A snapshot whose new versions Spark computes into scratch storage. */
public record SparkHistory(SnapshotTable snapshot, StateFolders folders, Scratch scratch)
    implements Capture.History<Replacement> {

  @Override
  public String name() {
    return snapshot.spec().name();
  }

  @Override
  public String snapshotId() {
    return snapshot.snapshotId();
  }

  @Override
  public Captures past() {
    return snapshot.past();
  }

  @Override
  public Optional<Instant> pending() {
    return snapshot.pending();
  }

  @Override
  public Digest current() {
    return snapshot.current();
  }

  @Override
  public void reload(boolean isOwn) {
    snapshot.reload(isOwn);
  }

  /**
   * Versions that an earlier capture closed lie outside the layout's scope, and are not touched.
   */
  @Override
  public Capture.Change<Replacement> change(Instant time) {
    Layout layout =
        snapshot
            .layout()
            .within("(%1$s IS NULL OR %1$s >= TIMESTAMP '%2$s')".formatted(SnapshotTable.TO, time));
    Partition whole = layout.partitionAt(0);
    CompletableFuture<StoredRows> reading =
        Background.start(
            () -> StoredRows.read(snapshot.table(), snapshot.spec(), layout, List.of(whole)));
    Dataset<Row> rows =
        scratch.get(List.of(scratch.put(snapshot.capturedAt(time))), layout.schema());
    Digest all = Digest.EMPTY;
    Digest valid = Digest.EMPTY;
    long opened = 0;
    for (Row group :
        rows.groupBy(col(SnapshotTable.TO).isNull(), col(SnapshotTable.FROM).equalTo(lit(time)))
            .agg(Digests.ofGroup(layout.schema()), Digests.ofGroup(snapshot.values().schema()))
            .collectAsList()) {
      Digest digest = Digests.read(group.getStruct(2));
      all = all.plus(digest);
      valid = group.getBoolean(0) ? valid.plus(Digests.read(group.getStruct(3))) : valid;
      opened += group.getBoolean(1) ? digest.rows() : 0;
    }
    StoredRows stored = Background.await(reading);
    if (!stored.snapshotId().equals(snapshotId())) {
      throw new RowsChanged();
    }
    if (!valid.matches(current())) {
      throw new IllegalStateException(
          "Its query gave other rows when it was run again, or its table holds a valid version twice.");
    }
    TableSink sink = TableSink.published(snapshot.table(), snapshot.spec(), layout, folders);
    sink.remember(stored, List.of(whole));
    Summaries summaries =
        new Summaries(Map.of(whole, new Summary(all, new Totals(all.rows(), Map.of()), 0)));
    return new Capture.Change<>(
        sink,
        whole,
        new Replacement(new TableShape(layout, null), rows, List.of(whole), summaries),
        stored.of(whole).digest(),
        all,
        opened,
        all.rows() - valid.rows());
  }
}
