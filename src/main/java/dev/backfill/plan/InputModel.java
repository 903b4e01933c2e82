package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Reads;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * An input as one table reads it.
 *
 * @param resolution the finest unit that its rows tell; absent when it is read whole
 * @param seesSkippedTimes where clocks jump over midnight, a skipped wall-clock time may count to
 *     either day, so both partitions see both. Only for an input whose further rows are harmless.
 * @param isSnapshot to the planner it is a source, of which each partition sees one capture
 */
public record InputModel(
    String name,
    Role role,
    @Nullable Grain resolution,
    Reads reach,
    boolean tellsChanges,
    @Nullable Reach retention,
    boolean seesSkippedTimes,
    boolean isSnapshot) {

  public InputModel(
      String name,
      Role role,
      @Nullable Grain resolution,
      Reads reach,
      boolean tellsChanges,
      @Nullable Reach retention) {
    this(name, role, resolution, reach, tellsChanges, retention, false, false);
  }

  public static InputModel ofSnapshot(String name, Reads reach) {
    return new InputModel(name, Role.SOURCE, null, reach, true, null, false, true);
  }

  /** What the input is to the table. */
  public enum Role {
    SOURCE,
    UPSTREAM,
    /** The table's own earlier partitions. */
    SELF
  }

  public boolean isWindowed() {
    return resolution != null;
  }

  /** Whether the table says {@code reads.x = all}. */
  public boolean readsAll() {
    return reach.equals(Reads.ALL);
  }

  public InputModel withSkippedTimes() {
    return new InputModel(name, role, resolution, reach, tellsChanges, retention, true, isSnapshot);
  }

  /** Whether it is a snapshot of which a partition sees one capture, and not every version. */
  public boolean isAsOf() {
    return isSnapshot && !readsAll();
  }

  /** Whether a partition sees rows of this input from outside its own time. */
  public boolean isWidenedFor(Grain grain) {
    return resolution != null
        && (!reach.before().equals(Reach.NONE)
            || !reach.after().equals(Reach.NONE)
            || !resolution.nestsIn(grain));
  }

  public Window windowOf(Partition partition) {
    if (resolution == null) {
      return Window.ALL;
    }
    Instant end =
        role == Role.SELF ? partition.start().toInstant() : reach.after().after(partition.end());
    Window window =
        new Window(reach.before().before(partition.start()), end)
            .widenedTo(resolution, partition.start().getZone());
    if (seesSkippedTimes && partition.startsAfterSkippedTimes()) {
      window = window.span(partition.previous().window());
    }
    return seesSkippedTimes && partition.next().startsAfterSkippedTimes()
        ? window.span(partition.next().window())
        : window;
  }

  /** Whether the partition's window reaches back further than the source keeps its rows. */
  public boolean hasExpired(Partition partition, Instant now) {
    return retention != null
        && isWindowed()
        && windowOf(partition).start().isBefore(oldestKept(now, partition.start().getZone()));
  }

  Instant oldestKept(Instant now, ZoneId zone) {
    return requireNonNull(retention).before(now.atZone(zone));
  }

  public boolean isUnbounded() {
    return reach.before().equals(Reach.ALL) || reach.after().equals(Reach.ALL);
  }

  /** The window, with an unbounded side cut at the partition's own. */
  public Window nearWindowOf(Partition partition) {
    Window window = windowOf(partition);
    return new Window(
        window.hasStart() ? window.start() : partition.start().toInstant(),
        window.hasEnd() ? window.end() : partition.end().toInstant());
  }

  public Windows windowsOf(Collection<Partition> partitions) {
    return Windows.of(partitions.stream().map(this::windowOf).toList());
  }

  TablePlan.InputPlan describe(Grain grain) {
    if (isSnapshot) {
      String seen =
          readsAll()
              ? "every version"
              : grain == Grain.NONE
                  ? "its latest capture"
                  : "as first captured after its " + grain.label();
      return new TablePlan.InputPlan(name, seen, "snapshot", true);
    }
    String before = reach.before().equals(Reach.NONE) ? "" : ", and " + reach.before() + " before";
    String after = reach.after().equals(Reach.NONE) ? "" : ", and " + reach.after() + " after";
    String window =
        resolution == null
            ? "whole"
            : readsAll()
                ? "all of its history"
                : role == Role.SELF
                    ? reach.before() + " before its " + grain.label()
                    : (resolution.nestsIn(grain)
                            ? "its "
                            : "each " + resolution.label() + " that overlaps its ")
                        + grain.label()
                        + before
                        + after;
    return new TablePlan.InputPlan(
        name, window, role == Role.SOURCE ? "source" : "table", tellsChanges);
  }
}
