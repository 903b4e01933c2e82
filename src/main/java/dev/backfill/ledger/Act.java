package dev.backfill.ledger;

import dev.backfill.api.Labelled;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Something that a person or the scheduler did to a backfill.
 *
 * @param detail for a waiver, the check's name or {@code allow-empty}
 */
public record Act(
    Kind kind, String user, Instant at, @Nullable String reason, @Nullable String detail) {
  /** What was done. */
  public enum Kind implements Labelled {
    REQUEST,
    RUN,
    STAGE,
    RESUME,
    WAIVER,
    PUBLISH,
    UNDO,
    CANCEL
  }

  Act waiving(String safeguard) {
    return new Act(Kind.WAIVER, user, at, reason, safeguard);
  }
}
