package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells a source's expiry from a correction, so that no partition is computed from what is left. An
 * input has expired for a partition if a day that had rows has none, or if the window has lost its
 * oldest rows and those before it are gone too.
 */
public final class Expiry {
  /** Less than this share of a day's rows is what came late, after the day was deleted. */
  private static final int STRAGGLERS = 10;

  private final Ledger ledger;
  private final Observations observed;
  private final List<TableModel> tables;
  private final Instant now;
  private final RowCounts.Counter counter;
  private final BiPredicate<String, Partition> cameOutEmpty;

  /**
   * Why a partition must not be computed.
   *
   * @param isExpiry it keeps its rows and holds up nothing; otherwise it fails
   */
  public record Loss(String cause, boolean isExpiry) {
    public String message() {
      return cause + ": the source has probably expired. Restore it, or pass --allow-empty.";
    }
  }

  public Expiry(Ledger ledger, Observations observed, List<TableModel> tables, Instant now) {
    this(ledger, observed, tables, now, observed, (table, partition) -> false);
  }

  /**
   * For a batch.
   *
   * @param counter answers from what the batch has read, where it can
   * @param cameOutEmpty whether an upstream partition that is not in its table yet has no rows
   */
  public Expiry(
      Ledger ledger,
      Observations observed,
      List<TableModel> tables,
      Instant now,
      RowCounts.Counter counter,
      BiPredicate<String, Partition> cameOutEmpty) {
    this.ledger = ledger;
    this.observed = observed;
    this.tables = tables;
    this.now = now;
    this.counter = counter;
    this.cameOutEmpty = cameOutEmpty;
  }

  /** What a result says of a table's expired partitions. */
  public static List<String> notes(String table, Map<Partition, String> expired) {
    if (expired.isEmpty()) {
      return List.of();
    }
    List<String> causes = expired.values().stream().distinct().toList();
    return List.of(
        "%s: %s has expired, and keeps its rows: %s%s. If that is meant, the source should state its retention. To compute it again, take out any retention and restore the source, or pass --allow-empty to replace the stored rows with what is left."
            .formatted(
                table,
                Partition.fold(expired.keySet()),
                causes.stream().limit(3).collect(Collectors.joining("; ")),
                causes.size() > 3 ? "; and so on" : ""));
  }

  /**
   * Of partitions that were computed from this evidence, those that have expired, with the cause.
   */
  public Map<Partition, String> of(
      TableModel table, Map<Partition, Evidence> recorded, boolean allowEmpty) {
    Map<Partition, String> expired = new TreeMap<>();
    if (!table.failsOnExpiry()) {
      List<InputModel> windowed = table.inputs().stream().filter(InputModel::isWindowed).toList();
      try {
        losses(table, windowed, recorded, allowEmpty)
            .forEach((partition, loss) -> expired.put(partition, loss.cause()));
      } catch (RowCounts.Unreadable e) {
        // Nothing is written before a batch has asked again.
      }
    }
    return expired;
  }

  /**
   * Those of a batch's partitions that must not be written.
   *
   * @param replacing those whose stored rows would give way to others
   */
  public Map<Partition, Loss> inBatch(
      TableModel table,
      Collection<Partition> partitions,
      Set<Partition> replacing,
      boolean allowEmpty) {
    Map<Partition, Evidence> recorded = new TreeMap<>();
    partitions.forEach(
        partition ->
            ledger
                .evidence(table.name(), partition)
                .ifPresent(found -> recorded.put(partition, found)));
    Map<Partition, Loss> losses = losses(table, table.inputs(), recorded, allowEmpty);
    if (!allowEmpty && !table.spec().allowEmpty()) {
      List<Partition> first =
          partitions.stream().filter(partition -> !recorded.containsKey(partition)).toList();
      table
          .inputs()
          .forEach(input -> new Check(table, input).firstLoads(first).forEach(losses::putIfAbsent));
      lacking(table, partitions.stream().filter(replacing::contains).toList())
          .forEach(losses::putIfAbsent);
    }
    return losses;
  }

  /**
   * Those of the partitions that cannot be computed again, whatever the table would do about it.
   */
  public Map<Partition, Loss> ofSources(TableModel table, Map<Partition, Evidence> recorded) {
    return losses(
        table,
        table.inputs().stream().filter(input -> input.role() == InputModel.Role.SOURCE).toList(),
        recorded,
        false);
  }

  private Map<Partition, Loss> losses(
      TableModel table,
      List<InputModel> inputs,
      Map<Partition, Evidence> recorded,
      boolean allowEmpty) {
    Map<Partition, Loss> losses = new TreeMap<>();
    for (InputModel input : inputs) {
      recorded.keySet().stream()
          .filter(partition -> input.hasExpired(partition, now))
          .forEach(
              partition ->
                  losses.put(
                      partition,
                      new Loss(
                          "%s keeps its rows for only %s"
                              .formatted(input.name(), input.retention()),
                          true)));
    }
    for (InputModel input :
        allowEmpty || table.spec().allowEmpty() ? List.<InputModel>of() : inputs) {
      Map<Partition, Evidence> rest = new TreeMap<>(recorded);
      rest.keySet().removeAll(losses.keySet());
      losses.putAll(new Check(table, input).recorded(rest));
    }
    return losses;
  }

  /**
   * With no record of an input to go by, rows are kept if it is empty, or starts after the window.
   */
  private Map<Partition, Loss> lacking(TableModel table, List<Partition> replacing) {
    Map<Partition, Loss> losses = new TreeMap<>();
    List<InputModel> inputs =
        table.inputs().stream().filter(input -> input.role() != InputModel.Role.SELF).toList();
    Map<Partition, List<String>> empty = new TreeMap<>();
    for (InputModel input : inputs) {
      Check check = new Check(table, input);
      List<Partition> unknown =
          replacing.stream().filter(partition -> check.markOf(partition).isEmpty()).toList();
      RowCounts counts = check.count(input.windowsOf(unknown));
      for (Partition partition : unknown) {
        Window window = input.windowOf(partition);
        boolean isGap = check.isGap(counts, window);
        // Where another input is on record, this one is new to the query, and may well be younger.
        boolean isAlone =
            !input.isWindowed()
                || inputs.stream()
                    .noneMatch(
                        other ->
                            other.isWindowed()
                                && new Check(table, other).markOf(partition).isPresent());
        if (input.role() == InputModel.Role.SOURCE
            && isAlone
            && (isGap
                ? !input.isWindowed() || check.startsAfter(window.end())
                : input.isWindowed() && check.startsInside(window, counts))) {
          losses.put(
              partition,
              new Loss(
                  "Its stored rows would be replaced, but "
                      + input.name()
                      + (input.isWindowed() ? " has no rows that old" : " has no rows"),
                  false));
        }
        if (isGap && (input.isWindowed() || table.isWhole())) {
          empty.computeIfAbsent(partition, key -> new ArrayList<>()).add(input.name());
        }
      }
    }
    long windowed = inputs.stream().filter(input -> input.isWindowed() || table.isWhole()).count();
    empty.forEach(
        (partition, names) -> {
          if (names.size() == windowed) {
            losses.put(
                partition,
                new Loss(
                    "Its stored rows would be replaced, but there are no rows for it in "
                        + String.join(" or ", names),
                    false));
          }
        });
    return losses;
  }

  /** One input of one table. */
  private final class Check {
    private final TableModel table;
    private final InputModel input;
    private final Map<LocalDate, Boolean> emptyDays = new HashMap<>();
    private @Nullable NavigableMap<Instant, Partition> starts;

    Check(TableModel table, InputModel input) {
      this.table = table;
      this.input = input;
    }

    Map<Partition, Loss> recorded(Map<Partition, Evidence> recorded) {
      NavigableMap<Partition, InputMark> touched = new TreeMap<>();
      recorded.forEach(
          (partition, evidence) ->
              Optional.ofNullable(evidence.inputs().get(input.name()))
                  .filter(mark -> isTouched(mark, partition))
                  .ifPresent(mark -> touched.put(partition, mark)));
      RowCounts counts = count(input.windowsOf(touched.keySet()));
      Map<Partition, Loss> losses = new TreeMap<>();
      List<Partition> shrunk = new ArrayList<>();
      touched.forEach(
          (partition, mark) -> {
            Window window = input.windowOf(partition);
            lostWhole(mark, window, counts)
                .ifPresentOrElse(
                    cause -> losses.put(partition, loss(cause)),
                    () -> {
                      if (mayHaveShrunk(mark, window, counts)
                          || isStillWithoutItsStart(partition, counts)) {
                        shrunk.add(partition);
                      }
                    });
          });
      Optional<RowCounts> older = countBefore(shrunk);
      for (Partition partition : shrunk) {
        // What has expired stays so while the partition before it does, whatever comes late.
        boolean isStill =
            ledger.isExpired(table.name(), partition)
                && previous(partition)
                    .filter(
                        one ->
                            recorded.containsKey(one)
                                ? losses.containsKey(one)
                                : ledger.isExpired(table.name(), one))
                    .isPresent();
        if (isStill
            || (before(partition).isPresent()
                ? isGoneBefore(partition, older)
                : hasLostItsStart(
                    requireNonNull(touched.get(partition)), input.windowOf(partition), counts))) {
          losses.put(partition, loss(input.name() + " has lost its oldest rows"));
        }
      }
      return losses;
    }

    /**
     * A partition without a record is held to that of the one before it. It has no rows to keep.
     */
    Map<Partition, Loss> firstLoads(List<Partition> partitions) {
      Map<Partition, InputMark> earlier = new TreeMap<>();
      NavigableSet<Partition> known = partitions.isEmpty() ? new TreeSet<>() : ledger.known(table);
      known.removeIf(partition -> markOf(partition).isEmpty());
      for (Partition partition : partitions) {
        Partition last = known.lower(partition);
        // A landing folder is emptied after each load, so a load in time needs no older rows.
        boolean isInTime =
            input.isWindowed()
                && !input.isWidenedFor(table.grain())
                && table.grain().nestsIn(Grain.DAY)
                && !partition.isClosedAt(now.minus(Duration.ofDays(1)));
        if (last != null && !isInTime) {
          markOf(last)
              .filter(
                  mark ->
                      isTouched(mark, last)
                          || before(partition)
                              .filter(stretch -> !input.windowOf(last).overlaps(stretch))
                              .isPresent())
              .ifPresent(mark -> earlier.put(partition, mark));
        }
      }
      RowCounts counts = count(input.windowsOf(earlier.keySet()));
      // A stated retention says that the window is still whole.
      Optional<RowCounts> older =
          countBefore(input.retention() == null ? earlier.keySet() : Set.of());
      Map<Partition, Loss> losses = new TreeMap<>();
      earlier.forEach(
          (partition, mark) -> {
            Window window = input.windowOf(partition);
            lostWhole(mark, window, counts)
                .or(
                    () ->
                        Optional.of(input.name() + " has lost its oldest rows")
                            .filter(
                                cause ->
                                    before(partition).isPresent()
                                        ? input.retention() == null
                                            && isGoneBefore(partition, older)
                                        : hasLostItsStart(mark, window, counts)))
                .ifPresent(
                    cause ->
                        losses.put(
                            partition, new Loss("It would lack rows, since " + cause, false)));
          });
      return losses;
    }

    /**
     * A table that is built from all history cannot keep a part of it. Nor does a dimension expire.
     */
    private Loss loss(String cause) {
      return input.isWindowed() && !table.failsOnExpiry()
          ? new Loss(cause, true)
          : new Loss("Its stored rows would be replaced, but " + cause, false);
    }

    private boolean isTouched(InputMark mark, Partition partition) {
      return input.role() != InputModel.Role.SELF
          && (!input.tellsChanges()
              || observed.mayHaveLost(input, mark, input.windowOf(partition)));
    }

    /** A day that had rows and has none or, of an input without a time, all of them. */
    private Optional<String> lostWhole(InputMark mark, Window window, RowCounts counts) {
      Digest digest = mark.digest();
      if (!input.isWindowed() && mark.days().isEmpty()) {
        return Optional.of(input.name() + " had rows and now has none")
            .filter(cause -> digest != null && digest.rows() > 0 && isGap(counts, window));
      }
      return mark.daysWithRows()
          .filter(
              day ->
                  window.intersect(dayOf(day)).filter(part -> isGap(counts, part)).isPresent()
                      && isGone(day, window))
          .findFirst()
          .map(day -> "%s had rows for %s and now has none".formatted(input.name(), day));
    }

    /** Of a day that is empty within a window. A source's hour may be emptied by a correction. */
    private boolean isGone(LocalDate day, Window window) {
      return input.role() != InputModel.Role.SOURCE
          || window.covers(dayOf(day))
          || emptyDays.computeIfAbsent(
              day, key -> count(Windows.of(List.of(dayOf(day)))).in(dayOf(day)).isEmpty());
    }

    /** Where the rows that are oldest now were not counted then, any change may be their loss. */
    private boolean mayHaveShrunk(InputMark mark, Window window, RowCounts counts) {
      if (input.role() != InputModel.Role.SOURCE
          || (!input.isWindowed() && mark.days().isEmpty())) {
        return false;
      }
      if (counts.in(window).isEmpty()) {
        return !mark.days().isEmpty();
      }
      InputMark.Oldest then = mark.oldest();
      Instant unit =
          then == null
              ? Window.DUSK
              : Partition.containing(then.time(), counts.unit(), table.zone()).start().toInstant();
      if (then == null
          || !window.contains(then.time())
          || counts.in(window).firstKey().isBefore(unit)) {
        Digest digest = mark.digest();
        return input.retention() == null
            && (digest == null || digest.rows() != counts.rowsIn(window));
      }
      InputMark.Oldest left = counts.units().get(unit);
      return left == null || left.time().isAfter(then.time()) || left.rows() < then.rows();
    }

    /** Rows that came late and expired uncounted leave no trace, so only rows end an expiry. */
    private boolean isStillWithoutItsStart(Partition partition, RowCounts counts) {
      Window window = input.windowOf(partition);
      return input.role() == InputModel.Role.SOURCE
          && window.hasStart()
          && ledger.isExpired(table.name(), partition)
          && window
              .intersect(dayOf(LocalDate.ofInstant(window.start(), table.zone())))
              .filter(first -> counts.in(first).isEmpty())
              .isPresent();
    }

    /** For the window in which the source's history began. */
    private boolean hasLostItsStart(InputMark mark, Window window, RowCounts counts) {
      InputMark.Oldest then = mark.oldest();
      return input.role() == InputModel.Role.SOURCE
          && then != null
          && window.contains(then.time())
          && counts.oldestIn(window).filter(left -> !left.time().isAfter(then.time())).isEmpty()
          && (!window.hasStart() || startsAfter(window.start()));
    }

    /** Whether its history starts after the window does, though the table's goes back further. */
    boolean startsInside(Window window, RowCounts counts) {
      return window.hasStart()
          && counts
              .oldestIn(window)
              .filter(oldest -> oldest.time().isAfter(window.start()))
              .isPresent()
          && counts.in(new Window(Window.DAWN, window.start())).isEmpty()
          && observed
              .storedExtent(table.name())
              .filter(stored -> stored.start().isBefore(window.start()))
              .isPresent()
          && startsAfter(window.start());
    }

    boolean startsAfter(Instant time) {
      return observed.firstTimestamp(input.name()).filter(time::isAfter).isEmpty();
    }

    /** Empty if the rows before the partitions cannot be read, which shows that they are there. */
    private Optional<RowCounts> countBefore(Collection<Partition> partitions) {
      try {
        return Optional.of(
            count(
                Windows.of(
                    partitions.stream()
                        .flatMap(
                            partition ->
                                before(partition).stream()
                                    .flatMap(
                                        stretch ->
                                            rowsBefore(partition).isPresent()
                                                ? Stream.of(stretch)
                                                : Stream.of(stretch, after(partition))))
                        .toList())));
      } catch (RowCounts.Unreadable e) {
        return Optional.empty();
      }
    }

    /**
     * Without a count on record, the next partition shows what is usual, and all older rows must be
     * gone.
     */
    private boolean isGoneBefore(Partition partition, Optional<RowCounts> counted) {
      if (input.role() != InputModel.Role.SOURCE || counted.isEmpty()) {
        return false;
      }
      Window stretch = before(partition).orElseThrow();
      long usual =
          rowsBefore(partition)
              .orElseGet(() -> Math.max(1, counted.get().rowsIn(after(partition))));
      Window older = new Window(Window.DAWN, stretch.end());
      return counted.get().rowsIn(stretch) * STRAGGLERS < usual
          && (markOf(partition).map(InputMark::oldest).isPresent()
              || count(Windows.of(List.of(older))).rowsIn(older) * STRAGGLERS < usual);
    }

    private Optional<Long> rowsBefore(Partition partition) {
      return previous(partition)
          .flatMap(this::markOf)
          .map(InputMark::oldest)
          .map(InputMark.Oldest::rows);
    }

    private Window after(Partition partition) {
      return partition.next().window();
    }

    /** From the last earlier time that is on record as having rows, up to the window. */
    private Optional<Window> before(Partition partition) {
      Instant start = input.windowOf(partition).start();
      return Optional.ofNullable(starts().lowerKey(start))
          .map(earlier -> new Window(earlier, start));
    }

    private Optional<Partition> previous(Partition partition) {
      return Optional.ofNullable(starts().lowerEntry(input.windowOf(partition).start()))
          .map(Map.Entry::getValue);
    }

    /** Each partition on record, by where its rows of this input began. */
    private NavigableMap<Instant, Partition> starts() {
      if (starts == null) {
        NavigableMap<Instant, Partition> found = new TreeMap<>();
        for (Partition partition : ledger.known(table)) {
          markOf(partition)
              .flatMap(mark -> mark.daysWithRows().findFirst())
              .flatMap(day -> input.windowOf(partition).intersect(dayOf(day)))
              .ifPresent(first -> found.put(first.start(), partition));
        }
        starts = found;
      }
      return starts;
    }

    Optional<InputMark> markOf(Partition partition) {
      return ledger
          .evidence(table.name(), partition)
          .map(evidence -> evidence.inputs().get(input.name()));
    }

    RowCounts count(Windows windows) {
      Grain unit = RowCounts.unitFor(input, table.grain());
      return windows.isEmpty()
          ? new RowCounts(windows, unit, new TreeMap<>())
          : counter.count(input, windows, unit);
    }

    /** Whether the window has no rows, and not because an upstream query came out empty. */
    boolean isGap(RowCounts counts, Window window) {
      if (!counts.in(window).isEmpty()) {
        return false;
      }
      if (input.role() == InputModel.Role.SOURCE) {
        return true;
      }
      TableModel upstream = TableModel.named(tables, input.name());
      List<Partition> read =
          (window.equals(Window.ALL) && !upstream.isWhole()
                  ? ledger.known(upstream).stream()
                  : upstream.partitionsIn(window))
              .filter(
                  one ->
                      cameOutEmpty.test(input.name(), one)
                          || ledger.lastWrite(input.name(), one).isPresent())
              .toList();
      return read.isEmpty()
          || !read.stream()
              .allMatch(
                  one ->
                      cameOutEmpty.test(input.name(), one)
                          || ledger
                                  .lastWrite(input.name(), one)
                                  .orElseThrow()
                                  .requireEvidence()
                                  .digest()
                                  .rows()
                              == 0);
    }

    private Window dayOf(LocalDate day) {
      return new Partition(Grain.DAY, day.atStartOfDay(table.zone())).window();
    }
  }
}
