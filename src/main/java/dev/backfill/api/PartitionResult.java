package dev.backfill.api;

import org.jspecify.annotations.Nullable;

/**
 * One partition's part in a result.
 *
 * @param partition its start: {@code 2024-01-31}, or {@code 2024-01-31T05:00Z} for an hour
 * @param reason absent when it was skipped
 * @param impact present when its rows were computed and compared
 * @param rowChanges present in a diff of a table that has a key
 * @param error present when it failed or was blocked
 */
public record PartitionResult(
    String partition,
    Outcome outcome,
    @Nullable Reason reason,
    @Nullable Impact impact,
    @Nullable RowChanges rowChanges,
    @Nullable String error) {

  public static PartitionResult of(String partition, Outcome outcome, @Nullable Reason reason) {
    return new PartitionResult(partition, outcome, reason, null, null, null);
  }
}
