package dev.backfill.history;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Outcome;
import dev.backfill.api.RowChanges;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.plan.Restoration;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Backups;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Pairs a past or staged backfill's old and new rows by key, where both are still at hand. */
public final class RowChangeCounter {
  private final Pipeline pipeline;
  private final TableFormat format;
  private final StateFolders folders;

  public RowChangeCounter(Pipeline pipeline, TableFormat format, StateFolders folders) {
    this.pipeline = pipeline;
    this.format = format;
    this.folders = folders;
  }

  /** By partition id. */
  Map<String, RowChanges> count(Header header, String table, Collection<Entry> entries) {
    TableSpec spec = pipeline.tables().get(table);
    if (spec == null
        || spec.key().isEmpty()
        || spec.grain() != requireNonNull(header.tables().get(table)).grain()) {
      return Map.of();
    }
    Map<String, RowChanges> changes = new HashMap<>();
    Map<Partition, Evidence> changed = new HashMap<>();
    for (Entry entry :
        entries.stream().filter(candidate -> candidate.evidence() != null).toList()) {
      if (entry.requireEvidence().outcome() == Outcome.UNCHANGED) {
        changes.put(entry.partition(), RowChanges.NONE);
      } else {
        Partition.fromId(entry.partition(), spec.grain(), pipeline.zone())
            .ifPresent(partition -> changed.put(partition, entry.requireEvidence()));
      }
    }
    boolean staged = entries.stream().anyMatch(entry -> entry.kind() == Entry.Kind.STAGED);
    StoredTable target = format.table(spec.location());
    Dataset<Row> after =
        (staged
                ? format.table(new Location(folders.stagedTable(header.id(), table), null))
                : target)
            .latest()
            .map(Snapshot::rows)
            .orElse(null);
    if (after == null || changed.isEmpty()) {
      return changes;
    }
    Layout layout = TableShape.layoutOf(spec, pipeline.zone(), after.schema());
    (staged
            ? published(target, after, layout)
            : backedUp(folders.backups(header.id(), table), table, target, changed, layout))
        .ifPresent(
            before ->
                pair(before, after, layout, spec, changed)
                    .forEach((partition, rows) -> changes.put(partition.id(), rows)));
    return changes;
  }

  private static Optional<Dataset<Row>> published(
      StoredTable target, Dataset<Row> staged, Layout layout) {
    return Optional.of(target.latest().map(Snapshot::rows).orElse(staged.limit(0)))
        .filter(rows -> keeps(layout, rows.schema()))
        .map(layout::conform);
  }

  private static Optional<Dataset<Row>> backedUp(
      Backups backups,
      String table,
      StoredTable target,
      Map<Partition, Evidence> changed,
      Layout layout) {
    Map<String, Digest> replaced = new HashMap<>();
    changed.forEach((partition, evidence) -> replaced.put(partition.id(), evidence.replaced()));
    Restoration saved =
        new Restoration(
            table,
            new BackupHistory(backups.list(), target::tokensSince),
            List.copyOf(changed.keySet()),
            replaced,
            partition -> requireNonNull(changed.get(partition)).digest());
    return saved.rebuild().filter(backup -> !keeps(layout, Backups.schemaOf(backup))).isPresent()
        ? Optional.empty()
        : Optional.of(backups.rows(saved.partitions(), saved::first, layout));
  }

  private static boolean keeps(Layout layout, StructType older) {
    return Arrays.stream(older.fields())
        .allMatch(
            field ->
                SafeCast.field(layout.schema(), field.name())
                    .filter(kept -> SafeCast.isSame(kept.dataType(), field.dataType()))
                    .isPresent());
  }

  private static Map<Partition, RowChanges> pair(
      Dataset<Row> before,
      Dataset<Row> after,
      Layout layout,
      TableSpec spec,
      Map<Partition, Evidence> changed) {
    Summaries olds = Summaries.of(layout.cut(before, changed.keySet()), layout);
    Summaries news = Summaries.of(layout.cut(after, changed.keySet()), layout);
    List<Partition> intact =
        changed.entrySet().stream()
            .filter(
                one ->
                    olds.of(one.getKey()).digest().equals(one.getValue().replaced())
                        && news.of(one.getKey()).digest().equals(one.getValue().digest()))
            .map(Map.Entry::getKey)
            .toList();
    return RowDiff.byKey(layout.cut(before, intact), layout.cut(after, intact), layout, spec.key());
  }
}
