package dev.backfill.report;

import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** How far a plan has come, and how long the rest should take. */
public final class ProgressEstimate {
  private final Plan plan;
  private final Map<String, Integer> doneByTable = new HashMap<>();
  private final Map<String, Integer> totalByTable = new HashMap<>();
  private final Map<String, Long> rowsByTable = new HashMap<>();
  private final List<Duration> timesPerPartition = new ArrayList<>();
  private Duration usualTime = Duration.ZERO;
  private Instant lastAdvance;

  public ProgressEstimate(Plan plan, Instant now) {
    this.plan = plan;
    lastAdvance = now;
    plan.tables().forEach(table -> totalByTable.put(table.table(), table.work().size()));
  }

  /**
   * Tables go in the plan's order, so those before this one need no more time, whatever became of
   * their work.
   */
  void enter(String table) {
    if (totalByTable.containsKey(table)) {
      plan.tables().stream()
          .map(TablePlan::table)
          .takeWhile(name -> !name.equals(table))
          .forEach(name -> doneByTable.put(name, total(name)));
    }
  }

  public void advance(String table, int done, int total, long batchRows, Instant now) {
    enter(table);
    int partitions = done - done(table);
    if (partitions > 0) {
      // The median, so that a night's wait for --only-between does not pass for slow work.
      timesPerPartition.add(Duration.between(lastAdvance, now).dividedBy(partitions));
      Collections.sort(timesPerPartition);
      usualTime = timesPerPartition.get((timesPerPartition.size() - 1) / 2);
    }
    doneByTable.put(table, done);
    totalByTable.put(table, total);
    rowsByTable.merge(table, batchRows, Long::sum);
    lastAdvance = now;
  }

  public int done(String table) {
    return doneByTable.getOrDefault(table, 0);
  }

  public int total(String table) {
    return totalByTable.getOrDefault(table, 0);
  }

  long rows(String table) {
    return rowsByTable.getOrDefault(table, 0L);
  }

  /** "about 2m 5s left"; absent before the first batch has ended and after the last. */
  public Optional<String> timeLeft(Instant now) {
    long partitions =
        totalByTable.keySet().stream().mapToLong(table -> total(table) - done(table)).sum();
    Duration left = usualTime.multipliedBy(partitions).minus(Duration.between(lastAdvance, now));
    return left.toSeconds() < 1
        ? Optional.empty()
        : Optional.of("about " + Words.duration(left) + " left");
  }
}
