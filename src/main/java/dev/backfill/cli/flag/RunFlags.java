package dev.backfill.cli.flag;

import dev.backfill.api.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Why and how a backfill runs: the flags that {@code resume} can change. One that is not given
 * leaves the request as it is.
 */
public final class RunFlags {
  @Mixin public ReasonFlag reason = new ReasonFlag();

  @ArgGroup(exclusive = false, validate = false, order = 101, heading = "%nWaivers:%n")
  WaiverFlags waivers = new WaiverFlags();

  @ArgGroup(exclusive = false, validate = false, order = 102, heading = "%nPace:%n")
  PaceFlags pace = new PaceFlags();

  /** The request with these waivers and this pace. */
  public Request applyTo(Request request) {
    return waivers.applyTo(pace.applyTo(request.toBuilder())).build();
  }

  /** Safeguards that one backfill may pass, on the record. */
  static final class WaiverFlags {
    @Option(
        names = "--accept-check",
        paramLabel = "NAME",
        split = ",",
        preprocessor = FlagValues.CommaList.class,
        converter = FlagValues.Name.class,
        description = "Waive a check: key, not-null, max-change, or an SQL check by its name.")
    List<String> acceptedChecks = new ArrayList<>();

    @Option(
        names = "--allow-empty",
        description = "Replace stored rows even where an input has lost its data.")
    boolean allowEmpty;

    Request.Builder applyTo(Request.Builder request) {
      acceptedChecks.forEach(request::acceptCheck);
      return allowEmpty ? request.allowEmpty() : request;
    }
  }

  /** How fast a backfill goes. */
  static final class PaceFlags {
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
}
