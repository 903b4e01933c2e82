package dev.backfill.table;

import java.util.Optional;
import java.util.stream.Stream;

/**
 * A table that is not there, and cannot be written. It stands in for one that is not to be touched.
 */
public final class AbsentTable implements StoredTable {
  @Override
  public Optional<Snapshot> latest() {
    return Optional.empty();
  }

  @Override
  public void requireWritable(TableShape shape) {}

  @Override
  public String replace(StoredRows seen, Replacement replacement, String token) {
    throw new UnsupportedOperationException("This command writes no table");
  }

  @Override
  public Optional<Stream<String>> tokensSince(String snapshotId) {
    return Optional.empty();
  }

  @Override
  public boolean neverHad(String snapshotId) {
    return true;
  }
}
