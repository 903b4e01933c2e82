package dev.backfill.ledger;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Totals;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a partition was computed from and what came out, from which staleness follows.
 *
 * @param logic the table's fingerprint; for an undone partition, that of the rows put back, or ""
 * @param asOf the clock of the run
 * @param open a window had not ended by then, a snapshot had not been captured since, or a partial
 *     backfill came before the first load
 * @param targetStamp a snapshot of the table at which it held {@code digest}; when staged, {@code
 *     replaced}
 * @param remainder present where a partial backfill left rows that the query does not give
 */
public record Evidence(
    String logic,
    Map<String, InputMark> inputs,
    Instant asOf,
    boolean open,
    String targetStamp,
    Digest digest,
    Digest replaced,
    Impact impact,
    @Nullable Remainder remainder) {

  /**
   * What a partial backfill left out of date.
   *
   * @param flags its {@code --where} and {@code --columns}
   * @param reason why the rest is still to be computed
   */
  public record Remainder(String flags, Reason reason) {}

  /** Of a whole result. */
  public Evidence(
      String logic,
      Map<String, InputMark> inputs,
      Instant asOf,
      boolean open,
      String targetStamp,
      Digest digest,
      Digest replaced,
      Impact impact) {
    this(logic, inputs, asOf, open, targetStamp, digest, replaced, impact, null);
  }

  public Evidence restamped(Map<String, InputMark> newInputs, String newTargetStamp) {
    return new Evidence(
        logic, newInputs, asOf, open, newTargetStamp, digest, replaced, impact, remainder);
  }

  public Evidence replacing(Digest oldRows, Totals oldTotals) {
    return new Evidence(
        logic,
        inputs,
        asOf,
        open,
        targetStamp,
        digest,
        oldRows,
        new Impact(oldTotals, impact.after()),
        remainder);
  }

  /** By snapshot, the capture that {@code --latest} chose. */
  public Map<String, Instant> pins() {
    Map<String, Instant> pins = new TreeMap<>();
    inputs.forEach(
        (name, mark) -> Optional.ofNullable(mark.pinned()).ifPresent(time -> pins.put(name, time)));
    return pins;
  }

  public boolean hasRowsOfOtherLogic(String fingerprint) {
    return !logic.equals(fingerprint)
        || (remainder != null
            && remainder.reason != Reason.INPUT_CHANGED
            && remainder.reason != Reason.TARGET_CHANGED);
  }

  public Outcome outcome() {
    return digest.matches(replaced)
        ? Outcome.UNCHANGED
        : digest.rows() == 0 ? Outcome.CLEARED : Outcome.WRITTEN;
  }

  /** Whether the table holds the rows that were to be replaced or, after a crash, the new ones. */
  public boolean expects(Digest stored) {
    return stored.matches(replaced) || stored.matches(digest);
  }

  /** Whether a staged partition may be published, given what the table and the stage now hold. */
  public boolean isPublishable(Digest stored, Digest inStage) {
    return expects(stored) && digest.matches(inStage);
  }
}
