package dev.backfill.diff;

import dev.backfill.status.Preview;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A change as its reviewer needs it.
 *
 * @param details its figures for some dates, its checks and its SQL
 * @param causes by table, what has changed in its logic
 * @param whole the plan for all history; absent for a backfill on record, and where it is refused
 * @param command what to run next, without the pipeline's flags
 */
public record Proposal(
    BackfillDetails details,
    Map<String, List<String>> causes,
    @Nullable Preview whole,
    @Nullable String command) {
  /** Of a past or staged backfill. */
  public static Proposal of(BackfillDetails details) {
    return new Proposal(details, Map.of(), null, details.next());
  }
}
