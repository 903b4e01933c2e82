package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.session.Background;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;

/** Says when the next batch may start, and how many partitions are left to this run. */
final class Pacer {
  private static final Duration NAP = Duration.ofMillis(250);

  private final Workspace workspace;
  private final Pace pace;
  private int taken;

  Pacer(Workspace workspace, Pace pace) {
    this.workspace = workspace;
    this.pace = pace;
  }

  int allowance() {
    return pace.maxPartitions() == 0 ? Integer.MAX_VALUE : pace.maxPartitions() - taken;
  }

  void took(int partitions) {
    taken += partitions;
  }

  /** Waits for the pause and the hours, or until the run is asked to stop. */
  void awaitTurn() {
    Instant rested = workspace.time().plus(taken == 0 ? Duration.ZERO : pace.pause());
    boolean told = false;
    while (!workspace.surroundings().stopRequested().getAsBoolean()) {
      Instant now = workspace.time();
      boolean inHours = isInHours(pace, now.atZone(workspace.zone()).toLocalTime());
      if (inHours && !now.isBefore(rested)) {
        return;
      }
      if (!inHours && !told) {
        workspace
            .listener()
            .note(
                "Waiting until %s in %s (--only-between)."
                    .formatted(pace.onlyFrom(), workspace.zone()));
        told = true;
      }
      Background.pause(NAP);
    }
  }

  static boolean isInHours(Pace pace, LocalTime time) {
    LocalTime from = pace.onlyFrom();
    LocalTime until = pace.onlyUntil();
    if (from == null || until == null) {
      return true;
    }
    return from.isBefore(until)
        ? !time.isBefore(from) && time.isBefore(until)
        : !time.isBefore(from) || time.isBefore(until);
  }
}
