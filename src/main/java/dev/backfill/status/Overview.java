package dev.backfill.status;

import dev.backfill.api.Labelled;
import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Reason;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What {@code status} shows.
 *
 * @param backfills newest first; a queued request has the state {@code queued}
 */
public record Overview(
    List<Coverage> tables,
    List<PipelineStatus.Snapshot> snapshots,
    List<BackfillSummary> backfills) {

  public boolean isUpToDate() {
    return tables.stream().allMatch(table -> table.gaps().isEmpty());
  }

  public PipelineStatus asStatus() {
    return new PipelineStatus(
        tables.stream().map(Coverage::asStatus).toList(),
        snapshots,
        backfills.stream()
            .map(
                one ->
                    new PipelineStatus.Run(
                        one.id(),
                        one.kind(),
                        one.state(),
                        one.user(),
                        one.reason(),
                        one.selection(),
                        one.startedAt()))
            .toList());
  }

  /**
   * A table's partitions, oldest first and without gaps, from {@code first-partition} or its first
   * known one to its last.
   *
   * @param lastProcessed the newest partition that was ever finished
   * @param gaps the closed partitions that are not done, up to the present
   */
  public record Coverage(
      String table,
      Grain grain,
      List<Cell> cells,
      @Nullable Partition lastProcessed,
      @Nullable String description,
      Map<Reason, List<Partition>> gaps,
      List<TablePlan.InputPlan> inputs) {

    public Coverage(
        String table, Grain grain, List<Cell> cells, @Nullable Partition lastProcessed) {
      this(table, grain, cells, lastProcessed, null, Map.of(), List.of());
    }

    private PipelineStatus.Table asStatus() {
      Map<Reason, List<String>> ids = new EnumMap<>(Reason.class);
      gaps.forEach(
          (reason, partitions) -> ids.put(reason, partitions.stream().map(Partition::id).toList()));
      return new PipelineStatus.Table(
          table,
          grain.label(),
          description,
          lastProcessed == null ? null : lastProcessed.id(),
          cells.stream()
              .map(
                  cell ->
                      new PipelineStatus.Standing(
                          cell.partition().id(),
                          cell.standing().label(),
                          cell.reason(),
                          cell.backfillId(),
                          cell.error(),
                          cell.frozen()))
              .toList(),
          ids);
    }
  }

  /**
   * One partition's standing.
   *
   * @param reason why a stale partition is stale
   * @param backfillId the backfill that finished, failed, staged or claimed it
   * @param cause what lies behind the reason, where that is known
   */
  public record Cell(
      Partition partition,
      Standing standing,
      @Nullable Reason reason,
      @Nullable String backfillId,
      @Nullable String error,
      boolean frozen,
      @Nullable String cause) {
    public Cell(
        Partition partition,
        Standing standing,
        @Nullable Reason reason,
        @Nullable String backfillId,
        @Nullable String error,
        boolean frozen) {
      this(partition, standing, reason, backfillId, error, frozen, null);
    }

    Cell because(@Nullable String newCause) {
      return new Cell(partition, standing, reason, backfillId, error, frozen, newCause);
    }
  }

  /** Where a partition stands. */
  public enum Standing implements Labelled {
    DONE,
    STALE,
    FAILED,
    STAGED,
    /** Claimed by an unfinished backfill. */
    PENDING,
    MISSING,
    /** Keeps its rows, since an input has lost some of those that it read. */
    EXPIRED,
    /** Frozen, and someone has cancelled the stage that held its change. */
    DECLINED
  }
}
