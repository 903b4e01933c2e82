package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * One table's part in an undo: what the backfill's first landed commit removed from each partition,
 * and what has become of those partitions since.
 */
public final class Restoration {
  private final String table;
  private final BackupHistory history;
  private final Function<Partition, Digest> stored;
  private final NavigableMap<Partition, List<BackupHistory.Step>> commits = new TreeMap<>();
  private final SortedSet<String> lacking = new TreeSet<>();

  /**
   * @param partitions those that the history names
   * @param replaced for each partition that the backfill is on record as having changed, by id, the
   *     rows that it found there
   */
  public Restoration(
      String table,
      BackupHistory history,
      List<Partition> partitions,
      Map<String, Digest> replaced,
      Function<Partition, Digest> stored) {
    this.table = table;
    this.history = history;
    this.stored = stored;
    lacking.addAll(replaced.keySet());
    for (Partition partition : partitions) {
      Digest onRecord = replaced.get(partition.id());
      List<BackupHistory.Step> landed =
          history.landed(partition.id(), stored.apply(partition)).stream()
              .dropWhile(step -> onRecord != null && !step.item().before().matches(onRecord))
              .toList();
      if (!landed.isEmpty()) {
        commits.put(partition, landed);
      }
      // Rows that are back already need no backup.
      if (!landed.isEmpty() || stored.apply(partition).matches(onRecord)) {
        lacking.remove(partition.id());
      }
    }
  }

  /** The rows that a backfill found where its entries show a change, by table and partition id. */
  public static Map<String, Digest> replacedBy(List<Entry> entries, String table) {
    Map<String, Digest> replaced = new HashMap<>();
    entries.stream()
        .filter(
            entry ->
                entry.table().equals(table)
                    && (entry.kind() == Entry.Kind.SUCCESS || entry.kind() == Entry.Kind.UNDONE))
        .filter(entry -> entry.requireEvidence().outcome() != Outcome.UNCHANGED)
        .forEach(
            entry -> replaced.putIfAbsent(entry.partition(), entry.requireEvidence().replaced()));
    return replaced;
  }

  public String table() {
    return table;
  }

  public NavigableSet<Partition> partitions() {
    return commits.navigableKeySet();
  }

  /** The ids of partitions that the backfill changed, and whose backup is gone. */
  public SortedSet<String> lacking() {
    return lacking;
  }

  /** The commit whose backup the partition goes back to. */
  public BackupHistory.Step first(Partition partition) {
    return requireNonNull(commits.get(partition)).get(0);
  }

  /** The backup of the commit that gave the table new columns, if one did. */
  public Optional<Backup> rebuild() {
    return commits.values().stream()
        .flatMap(List::stream)
        .map(BackupHistory.Step::backup)
        .filter(Backup::rebuilt)
        .findFirst();
  }

  /** By backup folder, the partitions in which it holds what others wrote between two commits. */
  public Map<String, List<Partition>> writtenBetween() {
    Map<String, List<Partition>> folders = new TreeMap<>();
    commits.forEach(
        (partition, steps) -> {
          for (int i = 1; i < steps.size(); i++) {
            if (!steps.get(i).item().before().matches(steps.get(i - 1).item().after())) {
              folders
                  .computeIfAbsent(steps.get(i).backup().folder(), folder -> new ArrayList<>())
                  .add(partition);
            }
          }
        });
    return folders;
  }

  /** The partitions that are not both back and on record as such. */
  public List<Partition> due(Ledger ledger, String undoId) {
    boolean keptColumns = rebuild().isEmpty();
    return partitions().stream()
        .filter(
            partition ->
                isHalfway(ledger, partition)
                    || recordOf(ledger, partition)
                        .filter(
                            entry ->
                                entry.backfillId().equals(undoId)
                                    || (keptColumns && isBack(partition)))
                        .isEmpty())
        .toList();
  }

  /**
   * Whether an undo has put it back for the sake of the columns, and has yet to compute its later
   * loads.
   */
  public boolean isHalfway(Ledger ledger, Partition partition) {
    return recordOf(ledger, partition)
        .filter(
            entry -> entry.kind() == Entry.Kind.UNDONE && entry.reason() == Reason.INPUT_CHANGED)
        .isPresent();
  }

  /** The partitions that a live run of the backfill wrote while it was being undone. */
  public List<Partition> writtenDuringUndo(Ledger ledger, String undoneId) {
    return partitions().stream()
        .filter(partition -> !isBack(partition) && !isRewritten(partition))
        .filter(
            partition ->
                recordOf(ledger, partition)
                    .filter(entry -> !entry.backfillId().equals(undoneId))
                    .isEmpty())
        .toList();
  }

  /** Whether it holds neither the old rows nor the backfill's. */
  public boolean isRewritten(Partition partition) {
    return !isBack(partition) && !history.wrote(partition.id(), stored.apply(partition));
  }

  /** The entry of the backfill that wrote the stored rows; none if someone else did. */
  public Optional<Entry> recordOf(Ledger ledger, Partition partition) {
    return ledger
        .lastWrite(table, partition)
        .filter(entry -> entry.requireEvidence().digest().matches(stored.apply(partition)));
  }

  private boolean isBack(Partition partition) {
    return stored.apply(partition).matches(first(partition).item().before());
  }
}
