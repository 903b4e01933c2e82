package dev.backfill.ledger;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Labelled;
import dev.backfill.api.Reason;
import dev.backfill.time.Partition;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A row of the progress table that speaks of one partition. */
public record Entry(
    String backfillId,
    String table,
    String partition,
    Kind kind,
    @Nullable Reason reason,
    Instant startedAt,
    @Nullable Instant completedAt,
    @Nullable String error,
    @Nullable Evidence evidence) {

  /** The {@code status} column. */
  public enum Kind implements Labelled {
    /** A claim. */
    PENDING,
    SUCCESS,
    FAILED,
    UNDONE,
    /** A claim ended because its upstream partitions came out the same. */
    SKIPPED,
    /** A success that was found still true, with newer stamps. */
    CONFIRMED,
    STAGED,
    /** Unlike {@code FAILED}, it says nothing about the table itself. */
    STAGE_FAILED,
    /** An input has lost rows that it read, so it keeps its own. Ends any claim and failure. */
    EXPIRED,
    /** It cannot be staged, or staged again, for that reason. */
    STAGE_EXPIRED,
    /** It is frozen, so the rows that a night computed were not written. Ends any failure. */
    WITHHELD,
    /** A snapshot's capture, whose time stands in the place of a partition. */
    CAPTURED
  }

  /** Stands in for the backfill of a capture or of withheld rows, which no undo takes back. */
  public static final String NO_BACKFILL = "(none)";

  public static Entry unowned(
      String table, String partition, Kind kind, Instant now, Evidence evidence) {
    return new Entry(NO_BACKFILL, table, partition, kind, null, now, now, null, evidence);
  }

  /** What planning has found, without computing. */
  public static Entry finding(
      String backfillId,
      String table,
      Partition partition,
      Kind kind,
      Instant now,
      @Nullable String cause) {
    return new Entry(backfillId, table, partition.id(), kind, null, now, now, cause, null);
  }

  /** The evidence that every success, confirmation, stage and undo carries. */
  public Evidence requireEvidence() {
    return requireNonNull(evidence);
  }

  /** For showing a write together with the failure of a later attempt. */
  public Entry followedBy(@Nullable String failure) {
    return new Entry(
        backfillId, table, partition, kind, reason, startedAt, completedAt, failure, evidence);
  }

  public Entry confirmed(Evidence newer, Instant now) {
    return new Entry(
        backfillId, table, partition, Kind.CONFIRMED, reason, startedAt, now, null, newer);
  }
}
