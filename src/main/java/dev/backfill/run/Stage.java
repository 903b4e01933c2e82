package dev.backfill.run;

import dev.backfill.config.Location;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A backfill's computed partitions, in Delta tables of their own until they are published. */
final class Stage {
  private final Workspace workspace;
  private final String id;
  private final Map<String, StoredTable> targets = new ConcurrentHashMap<>();

  Stage(Workspace workspace, String id) {
    this.workspace = workspace;
    this.id = id;
  }

  Dataset<Row> rows(Table table) {
    return target(table.name())
        .latest()
        .map(Snapshot::rows)
        .filter(rows -> SafeCast.isSame(rows.schema(), table.layout().schema()))
        .orElseGet(() -> workspace.noRows(table.layout().schema()));
  }

  /** The staged partitions that the table has not taken yet. */
  NavigableMap<Partition, Entry> unpublished(Table table) {
    Ledger ledger = workspace.ledger();
    NavigableMap<Partition, Entry> entries = new TreeMap<>();
    for (Partition partition : ledger.known(table.model())) {
      ledger
          .staged(table.name(), partition, id)
          .filter(
              staged ->
                  ledger
                      .finished(table.name(), partition)
                      .filter(done -> isPublicationOf(staged, done))
                      .isEmpty())
          .ifPresent(staged -> entries.put(partition, staged));
    }
    return entries;
  }

  private boolean isPublicationOf(Entry staged, Entry done) {
    return done.backfillId().equals(id)
        && done.proof().digest().equals(staged.proof().digest())
        && done.proof().logic().equals(staged.proof().logic());
  }

  Optional<Overlay> overlay(Table table) {
    List<Partition> staged =
        unpublished(table).entrySet().stream()
            .filter(entry -> entry.getValue().proof().logic().equals(table.model().logic()))
            .map(Map.Entry::getKey)
            .toList();
    return staged.isEmpty()
        ? Optional.empty()
        : Optional.of(new Overlay(Windows.covering(staged), rows(table)));
  }

  void put(Table table, Replacement replacement) {
    StoredTable target = target(table.name());
    if (target
        .latest()
        .filter(pin -> !SafeCast.isSame(pin.rows().schema(), table.layout().schema()))
        .isPresent()) {
      // These rows came from another query, and are all to be staged again.
      workspace.storage().delete(workspace.store().stagedTable(id, table.name()));
    }
    new Replacer(workspace, id, table.name(), target, null)
        .replace(
            StoredRows.read(target, table.spec(), table.layout(), replacement.partitions()),
            replacement);
  }

  StoredTable target(String table) {
    return targets.computeIfAbsent(
        table,
        name ->
            new DeltaFormat(workspace.spark(), workspace.storage())
                .table(new Location(workspace.store().stagedTable(id, name), null)));
  }
}
