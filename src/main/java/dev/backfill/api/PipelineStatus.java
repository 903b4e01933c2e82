package dev.backfill.api;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code status} shows. Words are spelled as in its JSON.
 *
 * @param backfills newest first
 */
public record PipelineStatus(List<Table> tables, List<Snapshot> snapshots, List<Run> backfills) {
  public PipelineStatus {
    tables = List.copyOf(tables);
    snapshots = List.copyOf(snapshots);
    backfills = List.copyOf(backfills);
  }

  /** Whether {@code status --check} would pass. */
  public boolean isUpToDate() {
    return tables.stream().allMatch(table -> table.gaps().isEmpty());
  }

  /**
   * One table.
   *
   * @param partitions from its first known one to its last
   * @param gaps the closed partitions that are missing, failed, stale or expired unforetold, up to
   *     the present
   */
  public record Table(
      String name,
      String grain,
      @Nullable String description,
      @Nullable String lastProcessed,
      List<Standing> partitions,
      Map<Reason, List<String>> gaps) {}

  /**
   * One partition.
   *
   * @param standing {@code done}, {@code stale}, {@code failed}, {@code staged}, {@code pending},
   *     {@code expired}, {@code declined} or {@code missing}
   * @param reason why it is stale
   */
  public record Standing(
      String partition,
      String standing,
      @Nullable Reason reason,
      @Nullable String backfillId,
      @Nullable String error,
      boolean frozen) {}

  /**
   * One snapshot.
   *
   * @param rows those that are valid as of its last capture
   */
  public record Snapshot(
      String name,
      @Nullable String description,
      int captures,
      @Nullable Instant lastCapture,
      long rows) {}

  /**
   * One backfill.
   *
   * @param state {@code queued}, {@code unfinished}, {@code staged}, {@code finished}, {@code
   *     cancelled} or {@code undone}
   */
  public record Run(
      String id,
      String kind,
      String state,
      String user,
      @Nullable String reason,
      String selection,
      Instant startedAt) {}
}
