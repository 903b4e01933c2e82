package dev.backfill.cli;

import dev.backfill.api.Request;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** How fast a backfill goes. A flag that is not given leaves the request's pace as it is. */
final class PaceFlags {
  enum OnFailure {
    STOP,
    CONTINUE
  }

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      converter = FlagValues.Count.class,
      description = "Partitions in one commit. Default: sized from the input.")
  @Nullable Integer batchSize;

  @Option(
      names = "--parallelism",
      paramLabel = "N",
      converter = FlagValues.Count.class,
      description = "Partitions computed at once, where each needs its own query. Default: 4.")
  @Nullable Integer parallelism;

  @Option(
      names = "--pause",
      paramLabel = "TIME",
      converter = FlagValues.Length.class,
      description = "Wait between batches: 500ms, 1s, 5min.")
  @Nullable Duration pause;

  @Option(
      names = "--max-partitions",
      paramLabel = "N",
      converter = FlagValues.Count.class,
      description = "Stop after this many, and leave the rest to resume.")
  @Nullable Integer maxPartitions;

  @Option(
      names = "--only-between",
      paramLabel = "HOURS",
      converter = FlagValues.HourRange.class,
      description = {
        "Start batches only in these hours of the pipeline's zone,",
        "as in 22:00-06:00."
      })
  FlagValues.@Nullable Hours hours;

  @Option(names = "--newest-first", description = "Start with the latest partitions.")
  boolean newestFirst;

  @Option(
      names = "--on-failure",
      paramLabel = "stop|continue",
      description = "What to do after a partition fails. Default: stop.")
  @Nullable OnFailure onFailure;

  Request.Builder applyTo(Request.Builder request) {
    Optional.ofNullable(batchSize).ifPresent(request::batchSize);
    Optional.ofNullable(parallelism).ifPresent(request::parallelism);
    Optional.ofNullable(pause).ifPresent(request::pause);
    Optional.ofNullable(maxPartitions).ifPresent(request::maxPartitions);
    if (hours != null) {
      request.onlyBetween(hours.from(), hours.until());
    }
    if (newestFirst) {
      request.newestFirst();
    }
    if (onFailure == OnFailure.CONTINUE) {
      request.continueOnFailure();
    } else if (onFailure == OnFailure.STOP) {
      request.stopOnFailure();
    }
    return request;
  }
}
