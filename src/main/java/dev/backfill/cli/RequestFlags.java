package dev.backfill.cli;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Everything that describes a backfill, so that {@code run}, {@code plan} and {@code request} take
 * the same words.
 */
final class RequestFlags {
  @ArgGroup(exclusive = false, validate = false, order = 100, heading = "%nSelection:%n")
  SelectionFlags selection = new SelectionFlags();

  @Option(names = "--force", description = "Recompute partitions that are up to date, too.")
  boolean force;

  @Option(names = "--stage", description = "Compute and check, but leave the tables to publish.")
  boolean stage;

  @Option(
      names = "--id",
      paramLabel = "NAME",
      converter = FlagValues.Name.class,
      description = "Name the backfill. Default: a name is made.")
  @Nullable String id;

  @Mixin ReasonFlag reason = new ReasonFlag();

  @ArgGroup(exclusive = false, validate = false, order = 101, heading = "%nWaivers:%n")
  WaiverFlags waivers = new WaiverFlags();

  @ArgGroup(exclusive = false, validate = false, order = 102, heading = "%nPace:%n")
  PaceFlags pace = new PaceFlags();

  Request request() {
    Request plain =
        new Request(
            selection.selection(),
            Pace.DEFAULT,
            id,
            reason.value(),
            force,
            stage,
            false,
            List.of());
    return waivers.applyTo(pace.applyTo(plain.toBuilder())).build();
  }
}
