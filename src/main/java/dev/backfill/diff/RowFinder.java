package dev.backfill.diff;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Outcome;
import dev.backfill.config.Location;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowPair;
import dev.backfill.rows.Summaries;
import dev.backfill.state.StateFolders;
import dev.backfill.state.backup.Backups;
import dev.backfill.table.TableFormat;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Finds the rows that a backfill replaced and wrote by their digests, wherever they are by now: in
 * its stage, in the table, or in the backup of whichever commit removed them.
 */
final class RowFinder {
  private final Pipeline pipeline;
  private final TableFormat format;
  private final StateFolders folders;
  private final TableSpec spec;
  private final Map<Partition, Digest> before = new HashMap<>();
  private final Map<Partition, Digest> after = new HashMap<>();
  private final List<RowPair.Piece> pieces = new ArrayList<>();

  /**
   * What was found.
   *
   * @param lost the partitions that are left out, since their old or new rows are gone
   */
  record Found(RowPair rows, Set<Partition> lost) {}

  RowFinder(Pipeline pipeline, TableFormat format, StateFolders folders, TableSpec spec) {
    this.pipeline = pipeline;
    this.format = format;
    this.folders = folders;
    this.spec = spec;
  }

  /** Empty if there is neither a table nor a stage. */
  Optional<Found> find(BackfillRecord backfill, Map<Partition, Evidence> range, Ledger ledger) {
    range.forEach(
        (partition, evidence) -> {
          before.put(partition, evidence.replaced());
          after.put(partition, evidence.digest());
        });
    Location original = backfill.undoes() == null ? spec.production() : null;
    List<Partition> computed =
        range.entrySet().stream()
            .filter(
                one ->
                    original != null
                        && (one.getValue().outcome() != Outcome.UNCHANGED
                            || !one.getValue()
                                .impact()
                                .before()
                                .equals(one.getValue().impact().after())))
            .map(Map.Entry::getKey)
            .toList();
    computed.forEach(before::remove);
    Stream.of(before, after).forEach(side -> side.values().removeIf(digest -> digest.rows() == 0));
    if (backfill.request().stage() && backfill.isOpen()) {
      format
          .table(new Location(folders.stagedTable(backfill.id(), spec.name()), null))
          .latest()
          .ifPresent(stage -> lookIn(stage.rows(), range.keySet()));
    }
    format.table(spec.location()).latest().ifPresent(table -> lookIn(table.rows(), range.keySet()));
    Stream.concat(
            Stream.of(backfill),
            ledger.backfills().stream().filter(other -> other.tables().containsKey(spec.name())))
        .takeWhile(any -> !missing().isEmpty())
        .filter(
            other ->
                missing().stream()
                    .map(Partition::window)
                    .anyMatch(
                        Windows.of(other.scope().getOrDefault(spec.name(), List.of()))::overlaps))
        .forEach(other -> lookIn(folders.backups(other.id(), spec.name())));
    // What an environment has computed is set against production, as that is now.
    if (original != null) {
      format
          .table(original)
          .latest()
          .ifPresent(
              table ->
                  pieces.add(
                      new RowPair.Piece(
                          layoutOf(table.rows().schema()).cut(table.rows(), computed), false)));
    }
    Set<Partition> lost = missing();
    return pieces.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Found(
                RowPair.of(pieces, this::layoutOf)
                    .cut(
                        range.keySet().stream()
                            .filter(partition -> !lost.contains(partition))
                            .toList()),
                lost));
  }

  private Set<Partition> missing() {
    return Stream.concat(before.keySet().stream(), after.keySet().stream()).collect(toSet());
  }

  private void lookIn(Backups backups) {
    for (Backup backup : backups.list()) {
      Map<String, Digest> saved =
          backup.items().stream().collect(toMap(Backup.Item::partition, Backup.Item::before));
      List<Partition> promised =
          missing().stream()
              .filter(
                  partition ->
                      Stream.of(before, after)
                          .anyMatch(
                              side ->
                                  side.containsKey(partition)
                                      && requireNonNull(side.get(partition))
                                          .matches(saved.get(partition.id()))))
              .toList();
      if (!promised.isEmpty()) {
        backups.rows(backup).ifPresent(rows -> lookIn(rows, promised));
      }
    }
  }

  private void lookIn(Dataset<Row> rows, Collection<Partition> partitions) {
    Layout layout = layoutOf(rows.schema());
    Set<Partition> wanted = missing();
    wanted.retainAll(new HashSet<>(partitions));
    Summaries held =
        wanted.isEmpty() ? new Summaries(Map.of()) : Summaries.of(layout.cut(rows, wanted), layout);
    for (boolean isFresh : List.of(true, false)) {
      Map<Partition, Digest> side = isFresh ? after : before;
      List<Partition> here =
          wanted.stream()
              .filter(partition -> held.of(partition).digest().matches(side.get(partition)))
              .toList();
      here.forEach(side::remove);
      // The first piece gives the columns, even if it has no rows.
      if (!here.isEmpty() || pieces.isEmpty()) {
        pieces.add(new RowPair.Piece(layout.cut(rows, here), isFresh));
      }
    }
  }

  private Layout layoutOf(StructType schema) {
    return TableShape.layoutOf(spec, pipeline.zone(), schema);
  }
}
