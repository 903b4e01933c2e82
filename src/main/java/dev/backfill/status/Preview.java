package dev.backfill.status;

import dev.backfill.plan.Plan;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A plan as {@code plan} shows it.
 *
 * @param estimate absent when there is neither a recorded run nor a trial to go by
 */
public record Preview(Plan plan, @Nullable Estimate estimate, String stamp) {

  public Preview(Plan plan, @Nullable Estimate estimate) {
    this(plan, estimate, "");
  }

  /**
   * How long the plan will take, margin included.
   *
   * @param basis in words: "3 recorded runs", "a trial of 2024-01-01"
   */
  public record Estimate(Duration time, String basis) {}
}
