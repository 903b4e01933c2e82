package dev.backfill.report.model;

import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Follows a run: how far each table has come, and how long the rest should take. */
public final class Progress implements Listener {
  private final Clock clock;
  private List<TablePlan> tables = List.of();
  private final Map<String, Integer> doneByTable = new HashMap<>();
  private final Map<String, Integer> totalByTable = new HashMap<>();
  private final Map<String, Long> rowsByTable = new HashMap<>();
  private final List<Duration> timesPerPartition = new ArrayList<>();
  private Duration usualTime = Duration.ZERO;
  private Instant lastAdvance = Instant.EPOCH;

  public Progress(Clock clock) {
    this.clock = clock;
  }

  @Override
  public void on(Event event) {
    if (event instanceof Event.Started started) {
      start(started.plan());
    } else if (event instanceof Event.BatchEnded batch && !tables.isEmpty()) {
      advance(batch);
    }
  }

  private void start(Plan plan) {
    tables = plan.tables();
    List.of(doneByTable, totalByTable, rowsByTable).forEach(Map::clear);
    tables.forEach(table -> totalByTable.put(table.table(), table.work().size()));
    timesPerPartition.clear();
    usualTime = Duration.ZERO;
    lastAdvance = clock.instant();
  }

  /** The tables that have work; none before the run has started. */
  public List<TablePlan> tables() {
    return tables.stream().filter(table -> !table.work().isEmpty()).toList();
  }

  /**
   * Marks the start of a table. Tables go in the plan's order, so those before this one need no
   * more time, whatever became of their work.
   */
  public void enter(String table) {
    if (totalByTable.containsKey(table)) {
      tables.stream()
          .map(TablePlan::table)
          .takeWhile(name -> !name.equals(table))
          .forEach(name -> doneByTable.put(name, total(name)));
    }
  }

  private void advance(Event.BatchEnded batch) {
    String table = batch.table();
    Instant now = clock.instant();
    enter(table);
    int partitions = batch.done() - done(table);
    if (partitions > 0) {
      // The median, so that a night's wait for --only-between does not pass for slow work.
      timesPerPartition.add(Duration.between(lastAdvance, now).dividedBy(partitions));
      Collections.sort(timesPerPartition);
      usualTime = timesPerPartition.get((timesPerPartition.size() - 1) / 2);
    }
    doneByTable.put(table, batch.done());
    totalByTable.put(table, batch.total());
    rowsByTable.merge(table, batch.rows(), Long::sum);
    lastAdvance = now;
  }

  public int done(String table) {
    return doneByTable.getOrDefault(table, 0);
  }

  public int total(String table) {
    return totalByTable.getOrDefault(table, 0);
  }

  public long rows(String table) {
    return rowsByTable.getOrDefault(table, 0L);
  }

  /** "about 2m 5s left"; absent before the first batch has ended and after the last. */
  public Optional<String> timeLeft() {
    long partitions =
        totalByTable.keySet().stream().mapToLong(table -> total(table) - done(table)).sum();
    Duration left =
        usualTime.multipliedBy(partitions).minus(Duration.between(lastAdvance, clock.instant()));
    return left.toSeconds() < 1
        ? Optional.empty()
        : Optional.of("about " + Words.duration(left) + " left");
  }
}
