package dev.backfill.status;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.state.progress.ProgressTable;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A backfill, past or queued.
 *
 * @param kind {@code manual}, {@code scheduled}, {@code request} or {@code undo}
 * @param state {@code queued}, {@code unfinished}, {@code staged}, {@code finished}, {@code
 *     cancelled} or {@code undone}
 * @param selection in flags: "--start 2024-01-01 --end 2024-03-31"
 * @param took the time spent in its batches
 */
public record BackfillSummary(
    String id,
    String kind,
    String state,
    String user,
    @Nullable String reason,
    String selection,
    Instant startedAt,
    Duration took,
    long partitions,
    long failed) {

  public static BackfillSummary of(
      BackfillRecord backfill, Map<String, ProgressTable.RunStats> stats) {
    ProgressTable.RunStats own =
        stats.getOrDefault(backfill.id(), new ProgressTable.RunStats(0, 0, Duration.ZERO));
    return new BackfillSummary(
        backfill.id(),
        backfill.kind().label(),
        backfill.state().label(),
        backfill.user(),
        backfill.request().reason(),
        backfill.request().selection().asFlags(),
        backfill.startedAt(),
        own.took(),
        own.partitions(),
        own.failed());
  }
}
