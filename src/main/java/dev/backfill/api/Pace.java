package dev.backfill.api;

import java.time.Duration;
import java.time.LocalTime;
import org.jspecify.annotations.Nullable;

/**
 * How fast a backfill goes. It never changes a partition's rows.
 *
 * @param batchSize partitions a commit; 0 to size batches from the input
 * @param parallelism how many partitions are evaluated at once, where each needs its own query
 * @param pause between batches
 * @param maxPartitions after which the run stops; 0 for no limit
 * @param onlyFrom with {@code onlyUntil}, the hours in the pipeline's zone in which a batch may
 *     start
 */
public record Pace(
    int batchSize,
    int parallelism,
    Duration pause,
    int maxPartitions,
    @Nullable LocalTime onlyFrom,
    @Nullable LocalTime onlyUntil,
    boolean newestFirst,
    boolean continueOnFailure) {
  public static final Pace DEFAULT = new Pace(0, 4, Duration.ZERO, 0, null, null, false, false);

  public Pace {
    if (batchSize < 0 || parallelism < 1 || pause.isNegative() || maxPartitions < 0) {
      throw BackfillException.refused(
          "Cannot use this pace.",
          "a count or the pause is below its least value.",
          "give a parallelism of at least 1, and nothing negative.");
    }
    if ((onlyFrom == null) != (onlyUntil == null)
        || (onlyFrom != null && onlyFrom.equals(onlyUntil))) {
      throw BackfillException.refused(
          "Cannot use these hours.",
          "they need a start and a different end.",
          "write them as 22:00-06:00.");
    }
  }
}
