package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Reads;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Finds the upstream partitions that a query must not read as empty: those whose load was undone,
 * and those that were never built although there are rows for them.
 */
public final class Holes {
  private final List<TableModel> tables;
  private final Ledger ledger;
  private final Observations observed;
  private final Instant now;

  public Holes(List<TableModel> tables, Ledger ledger, Observations observed, Instant now) {
    this.tables = tables;
    this.ledger = ledger;
    this.observed = observed;
    this.now = now;
  }

  /** The partitions of a table that a backfill is going to build, with those that it has staged. */
  public Set<Partition> coming(String table, Collection<Partition> planned, String backfillId) {
    NavigableSet<Partition> coming = ledger.known(TableModel.named(tables, table));
    coming.removeIf(partition -> ledger.staged(table, partition, backfillId).isEmpty());
    coming.addAll(planned);
    return coming;
  }

  /** Says what some work is going to wait for, or what it reads that no backfill has built. */
  Optional<String> note(
      TableModel table, InputModel input, List<Partition> work, Set<Partition> coming) {
    TableModel upstream = TableModel.named(tables, input.name());
    NavigableSet<Partition> missing = in(input, work, coming);
    if (!missing.isEmpty()) {
      return Optional.of(
          "%s waits for %s".formatted(table.name(), describe(upstream.name(), missing)));
    }
    boolean inProduction = upstream.spec().production() != null;
    if (table.isWhole() && !upstream.isWhole()) {
      return Optional.of(
              inProduction
                  ? "%s reads from production what this environment has not built of %s."
                  : "%s reads %s, which backfill never built, and takes whatever is stored there.")
          .filter(
              text ->
                  inProduction || (coming.isEmpty() && ledger.lastProcessed(upstream).isEmpty()))
          .map(text -> text.formatted(table.name(), upstream.name()));
    }
    Windows near = Windows.of(work.stream().map(input::nearWindowOf).toList());
    List<Partition> unbuilt =
        upstream
            .partitionsIn(unbuilt(upstream, near))
            .filter(partition -> !coming.contains(partition))
            .toList();
    Collection<Partition> read =
        inProduction ? unbuilt : observed.holdingRows(upstream.name(), unbuilt);
    return Optional.of(
            inProduction
                ? "%s reads %s of %s from production, since this environment has not built them: %s."
                : "%s reads %s of %s that backfill never built, and takes whatever is stored there: %s.")
        .filter(text -> !read.isEmpty())
        .map(
            text ->
                text.formatted(
                    table.name(),
                    upstream.grain().count(read.size()),
                    upstream.name(),
                    Partition.fold(read)));
  }

  /**
   * The holes in what some partitions read of a table.
   *
   * @param coming that table's partitions which the command builds, or has staged
   */
  public NavigableSet<Partition> in(
      InputModel input, Collection<Partition> readers, Collection<Partition> coming) {
    TableModel upstream = TableModel.named(tables, input.name());
    // In an environment, production's rows show through.
    if (upstream.spec().production() != null) {
      return new TreeSet<>();
    }
    Windows read = input.windowsOf(readers).minus(Windows.covering(coming));
    NavigableSet<Partition> holes = ledger.known(upstream);
    holes.removeIf(
        partition ->
            !read.overlaps(partition.window()) || !ledger.lacksLoad(upstream.name(), partition));
    upstream
        .partitionsIn(neverBuilt(upstream, read, input.role() == InputModel.Role.SELF))
        .forEach(holes::add);
    return holes;
  }

  /** A running total's partitions each build on the one before, so a quiet one is needed too. */
  private Windows neverBuilt(TableModel table, Windows wanted, boolean needsQuietOnes) {
    Windows unbuilt = unbuilt(table, wanted);
    if (unbuilt.isEmpty()) {
      return unbuilt;
    }
    if (table.isWhole()) {
      return observed.storedExtent(table.name()).isPresent() ? Windows.NONE : Windows.ALL;
    }
    // What another job has built is no hole.
    InputModel own =
        new InputModel(
            table.name(), InputModel.Role.UPSTREAM, table.grain(), Reads.OWN_WINDOW, true, null);
    Windows empty =
        unbuilt.minus(Windows.covering(table.partitionsIn(withRows(table, own, unbuilt)).toList()));
    Windows holes = Windows.NONE;
    for (InputModel input : table.inputs()) {
      if (input.isWindowed() && input.role() != InputModel.Role.SELF) {
        holes = holes.plus(withRows(table, input, empty));
        if (input.role() == InputModel.Role.UPSTREAM) {
          holes =
              holes.plus(
                  neverBuilt(TableModel.named(tables, input.name()), empty, false)
                      .intersect(empty));
        }
      }
    }
    // Past a retention, a source's silence about a gap in the table's history proves nothing.
    Windows history =
        Windows.of(
            built(table).stream()
                .limit(1)
                .map(first -> new Window(first.start().toInstant(), Window.DUSK))
                .toList());
    return holes.plus(
        Windows.covering(
            table
                .partitionsIn(empty.intersect(history))
                .filter(partition -> needsQuietOnes || table.isPastRetention(partition, now))
                .toList()));
  }

  /** The closed partitions from {@code first-partition} on of which nothing is on record. */
  private Windows unbuilt(TableModel table, Windows wanted) {
    Instant first = table.spec().firstPartition();
    Instant from =
        first == null || table.isWhole()
            ? Window.DAWN
            : table.partitionAt(first).start().toInstant();
    Instant until = table.isWhole() ? Window.DUSK : table.partitionAt(now).start().toInstant();
    return from.isBefore(until)
        ? Windows.of(
                wanted.list().stream()
                    .map(
                        window ->
                            table.isWhole()
                                ? Window.ALL
                                : window.widenedTo(table.grain(), table.zone()))
                    .toList())
            .intersect(Windows.of(List.of(new Window(from, until))))
            .minus(Windows.covering(built(table)))
        : Windows.NONE;
  }

  private NavigableSet<Partition> built(TableModel table) {
    NavigableSet<Partition> built = ledger.known(table);
    built.removeIf(partition -> ledger.settled(table.name(), partition).isEmpty());
    return built;
  }

  private Windows withRows(TableModel table, InputModel input, Windows times) {
    if (times.isEmpty()) {
      return times;
    }
    Grain resolution = requireNonNull(input.resolution());
    Grain unit = table.grain() == Grain.HOUR || resolution != Grain.HOUR ? resolution : Grain.DAY;
    Windows whole =
        Windows.of(
            times.list().stream().map(window -> window.widenedTo(unit, table.zone())).toList());
    try {
      return observed.count(input, whole, unit).timesIn(times, table.zone());
    } catch (RowCounts.Unreadable e) {
      return times.intersect(
          Windows.of(
              List.of(new Window(observed.firstTimestamp(input.name()).orElse(now), Window.DUSK))));
    }
  }

  /** "2024-01-02..2024-01-05 of revenue, which was never built. Build it with: ..." */
  public String describe(String table, NavigableSet<Partition> holes) {
    Partition first = holes.first();
    boolean isUndone = ledger.lacksLoad(table, first);
    String dates =
        first.isWhole()
            ? "--full"
            : holes.size() == 1
                ? "--dates " + typed(first)
                : "--start %s --end %s".formatted(typed(first), typed(holes.last()));
    return "%s of %s, %s: run --table %s%s %s%s"
        .formatted(
            Partition.fold(holes),
            table,
            isUndone
                ? "whose load was undone. Load it again with"
                : first.isWhole()
                    ? "which was never built. Build it with"
                    : "which was never built. If it should not be, set first-partition; else build it with",
            TableModel.named(tables, table).tableInputs().stream()
                    .anyMatch(input -> input.role() == InputModel.Role.UPSTREAM)
                ? "+"
                : "",
            table,
            dates,
            TableModel.named(tables, table).isPastRetention(first, now) ? " --allow-empty" : "");
  }

  private static String typed(Partition partition) {
    return partition.id().replaceFirst(":.*", "");
  }
}
