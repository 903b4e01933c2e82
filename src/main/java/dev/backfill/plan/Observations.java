package dev.backfill.plan;

import dev.backfill.api.Reason;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the planner asks about the data. It asks only what a request needs. */
public interface Observations extends RowCounts.Counter {
  /** The finished partitions whose inputs or stored rows are no longer those recorded. */
  Map<Partition, Reason> changes(TableModel table, Map<Partition, Evidence> finished);

  /**
   * Those of the finished partitions for which one of these inputs has changed. One that cannot
   * tell is read again.
   */
  Set<Partition> changedBy(
      List<InputModel> inputs, TableModel table, Map<Partition, Evidence> finished);

  /** The staged partitions whose stored rows or, failing that, whose inputs have changed since. */
  Map<Partition, Reason> changesSinceStaging(
      TableModel table, Map<Partition, Evidence> staged, String backfillId);

  /** From the table's first stored row to its last. */
  Optional<Window> storedExtent(String table);

  /** What the table holds in each of the partitions. */
  Map<Partition, Digest> stored(String table, Collection<Partition> partitions);

  /** False only if the window certainly still has every row of the mark. It reads no row. */
  boolean mayHaveLost(InputModel input, InputMark mark, Window window);

  Optional<Instant> firstTimestamp(String source);

  /** The times of an input's rows that match a predicate: all, for an input read whole. */
  Windows matching(String input, String predicate);

  /** What lies behind a reason that was found: "orders got late rows". */
  default Optional<String> causeOf(TableModel table, Partition partition, Reason reason) {
    return Optional.empty();
  }

  /** Whether the table's rebuild can take all values from the rows that this evidence is of. */
  default boolean isOnlyRenamed(TableModel table, Evidence evidence) {
    return false;
  }

  /** Those of the partitions in which the table has rows. */
  default Set<Partition> holdingRows(String table, Collection<Partition> partitions) {
    Map<Partition, Digest> stored = new HashMap<>(stored(table, partitions));
    stored.values().removeIf(digest -> digest.rows() == 0);
    return stored.keySet();
  }
}
