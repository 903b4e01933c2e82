package dev.backfill.history;

import java.time.Duration;
import java.time.Instant;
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
    long failed) {}
