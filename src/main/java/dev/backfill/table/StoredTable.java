package dev.backfill.table;

import java.util.Optional;
import java.util.stream.Stream;

/** A table that backfills write. It may not exist yet, and others may write it too. */
public interface StoredTable {

  /** The table as it is now, if it exists. */
  Optional<Snapshot> latest();

  /**
   * Refuses a table with a feature under which a promise might not hold, whatever is written to it.
   */
  default void requireSupported() {}

  /** Refuses a shape that this table could not take exactly. */
  void requireWritable(TableShape shape);

  /**
   * Replaces whole partitions in one commit, unless their rows are no longer those seen.
   *
   * @param token stored with the commit, so that it can be told from any other
   * @return the id of a snapshot since which only this commit has touched the rows seen
   * @throws RowsChanged if another writer came between; nothing was written then
   */
  String replace(StoredRows seen, Replacement replacement, String token);

  /**
   * The tokens of the commits that followed a snapshot, oldest first and read on demand. Empty if
   * the table's history does not hold that snapshot.
   *
   * @param snapshotId "" for the time before the table existed
   */
  Optional<Stream<String>> tokensSince(String snapshotId);

  /** Whether the snapshot is certainly not one of this table's. */
  boolean neverHad(String snapshotId);
}
