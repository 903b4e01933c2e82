package dev.backfill.diff;

import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.ledger.Act;
import dev.backfill.status.BackfillSummary;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Everything that {@code report} tells of one backfill.
 *
 * @param result its partitions with their impact, tables upstream first
 * @param undoCommand what to type to take it back; absent when there is no backup or it is only
 *     staged
 * @param acts who did what, oldest first
 * @param next the command that takes up what it has left
 */
public record BackfillDetails(
    BackfillSummary backfill,
    Result result,
    List<TableFacts> tables,
    List<String> waivedChecks,
    @Nullable String undoCommand,
    List<Act> acts,
    @Nullable String next) {

  /** Whether it is a stage of which some tables have taken their rows, and others not. */
  public boolean isPartlyPublished() {
    return result.tables().stream().anyMatch(table -> table.count(Outcome.STAGED) > 0)
        && result.tables().stream()
            .anyMatch(table -> table.count(Outcome.WRITTEN) + table.count(Outcome.CLEARED) > 0);
  }

  /**
   * One table of the backfill.
   *
   * @param upstream the pipeline tables that it reads
   * @param checks the names of the checks that it was held to
   * @param inputVersions by input, in words: "Delta version 12", "305 files"
   * @param logicBefore the SQL (or class and version) of the rows that were replaced, where that is
   *     on record
   */
  public record TableFacts(
      String table,
      List<String> upstream,
      List<String> checks,
      Map<String, String> inputVersions,
      @Nullable String logicBefore,
      String logic,
      @Nullable String description) {}
}
