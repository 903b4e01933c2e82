package dev.backfill.ledger;

import dev.backfill.api.Labelled;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Something that a person or the scheduler did to a backfill.
 *
 * @param detail for a waiver, the check's name or {@code allow-empty}; for an approval, {@link
 *     Approvals#stamp}; for a publish that took in late data, the stamps before and after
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
    APPROVE,
    PUBLISH,
    UNDO,
    CANCEL
  }

  /** The safeguard, if this is a waiver. */
  public @Nullable String waived() {
    return kind == Kind.WAIVER ? detail : null;
  }

  Act approving(String stamp) {
    return new Act(Kind.APPROVE, user, at, reason, stamp);
  }

  Act waiving(String safeguard) {
    return new Act(Kind.WAIVER, user, at, reason, safeguard);
  }

  public Act restaging(String before, String after) {
    return before.equals(after) ? this : new Act(kind, user, at, reason, before + " " + after);
  }
}
