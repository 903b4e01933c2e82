package dev.backfill.cli.flag;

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
public final class RequestFlags {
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

  @Mixin RunFlags run = new RunFlags();

  public Request request() {
    Request plain =
        new Request(
            selection.selection(),
            Pace.DEFAULT,
            id,
            run.reason.value(),
            force,
            stage,
            false,
            List.of());
    return run.applyTo(plain);
  }
}
