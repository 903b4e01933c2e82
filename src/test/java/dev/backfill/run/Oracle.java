package dev.backfill.run;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.status.Overview;
import dev.backfill.time.Window;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Knows every row that was ever written to the {@link Project}'s sources, and judges its tables
 * after each command. It learns what a command did from the rows, and not from the product's
 * records.
 */
final class Oracle {
  private static final Map<String, String> SOURCE_OF =
      Map.of(
          "daily",
          "orders",
          "trailing",
          "orders",
          "lifetime",
          "payments",
          "shares",
          "payments",
          "booked",
          "payments",
          Project.REGIONAL,
          "payments");

  final Map<String, Integer> versions = new HashMap<>();

  /** The days that {@code --latest} has ever been asked for. */
  final Set<Integer> corrected = new HashSet<>();

  final boolean freezes;
  long rate = 1;
  Instant now;

  private final Project project;
  private final List<String> tables;
  private final NavigableMap<Instant, Long> regions = new TreeMap<>();
  private final NavigableSet<Instant> captures = new TreeSet<>();
  private long region;
  private final Set<String> guarded;
  private final Duration retention;
  private final Map<String, Integer> seen;
  private final Map<String, NavigableMap<Instant, List<Row>>> written =
      Map.of("orders", new TreeMap<>(), "payments", new TreeMap<>());
  private final Map<Cell, Write> lastWrite = new HashMap<>();
  private final Map<String, Map<Cell, List<Long>>> firstReplaced = new HashMap<>();
  private final Map<String, Integer> firstCommand = new HashMap<>();
  private final Map<Cell, Overview.Cell> standings = new HashMap<>();
  private final Set<Cell> builtEmpty = new HashSet<>();
  private Map<String, Map<Integer, List<Long>>> rows = new HashMap<>();
  private int arrivals;
  private int commands;

  private static final class Row {
    long amount;
    Instant at;
    int arrival;
    boolean isDeleted;
  }

  private record Cell(String table, int day) {}

  /** {@code isRecorded} is false where the command died, perhaps before it could say so. */
  private record Write(String id, int command, Instant at, boolean isRecorded) {}

  /**
   * A command that has ended.
   *
   * @param result null if it was refused or died
   * @param undoes the backfill that it takes back, if any
   */
  record Command(
      Kind kind,
      String id,
      Result result,
      boolean died,
      String undoes,
      boolean isForced,
      boolean isApproved) {}

  enum Kind {
    NIGHT,
    RUN,
    PARTIAL,
    STAGE,
    PUBLISH,
    UNDO,
    OTHER
  }

  /** {@code retention} is that which the file states for orders, or null. */
  Oracle(
      Project project,
      Set<String> guarded,
      Duration retention,
      boolean hasSnapshot,
      boolean freezes,
      Map<String, Integer> seen) {
    this.freezes = freezes;
    this.tables =
        Stream.concat(
                Project.TABLES.stream(), Stream.of(Project.REGIONAL).filter(table -> hasSnapshot))
            .toList();
    this.project = project;
    this.guarded = guarded;
    this.retention = retention;
    this.seen = seen;
    tables.forEach(table -> versions.put(table, 1));
    tables.forEach(table -> rows.put(table, Map.of()));
  }

  void add(String source, List<Project.Sale> sales) {
    project.add(source, sales);
    arrivals++;
    for (Project.Sale sale : sales) {
      Row row = new Row();
      row.amount = sale.amount();
      row.at = sale.at();
      row.arrival = arrivals;
      written
          .get(source)
          .computeIfAbsent(sale.at().truncatedTo(ChronoUnit.DAYS), day -> new ArrayList<>())
          .add(row);
    }
  }

  long moveCustomer() {
    project.setRegion(++region);
    return region;
  }

  void deleteBefore(String source, Instant time) {
    project.deleteBefore(source, time);
    in(source, new Window(Window.DAWN, time))
        .filter(row -> row.at.isBefore(time))
        .forEach(row -> row.isDeleted = true);
  }

  private Stream<Row> in(String source, Window window) {
    return written.get(source).subMap(window.start(), window.end()).values().stream()
        .flatMap(List::stream);
  }

  private Optional<Long> sum(String source, Window window, boolean withDeleted) {
    return in(source, window)
        .filter(row -> withDeleted || !row.isDeleted)
        .map(row -> row.amount)
        .reduce(Long::sum);
  }

  private static List<Long> at(
      Map<String, Map<Integer, List<Long>>> tables, String table, int day) {
    return tables.get(table).getOrDefault(day, List.of());
  }

  private List<Long> truth(
      Cell cell, long version, Map<String, Map<Integer, List<Long>>> tables, boolean withDeleted) {
    return Project.rowOf(
        cell.table,
        cell.day,
        version,
        cell.table.equals(Project.REGIONAL) ? regionOf(cell) : rate,
        (source, window) -> sum(source, window, withDeleted),
        (table, day) -> at(tables, table, day));
  }

  /**
   * The customer's region when it was first captured after the day. {@link #judgeWrite} holds
   * corrected days.
   */
  private long regionOf(Cell cell) {
    List<Long> row = at(rows, cell.table, cell.day);
    return corrected.contains(cell.day) && !row.isEmpty()
        ? row.get(1)
        : regions.get(
            requireNonNullElse(captures.ceiling(Project.startOf(cell.day + 1)), captures.last()));
  }

  private void judgeSnapshot(Command command) {
    regions.put(now, region);
    List<Project.Version> history = project.customers();
    captures.addAll(project.ledger().captures("customers").keySet());
    history.forEach(version -> captures.add(version.from()));
    if (command.kind == Kind.NIGHT && !command.died) {
      assertThat(captures).as("the night's capture").contains(now);
    }
    if (command.kind == Kind.PUBLISH || command.kind == Kind.UNDO) {
      assertThat(captures).doesNotContain(now);
    }
    List<Project.Version> expected = new ArrayList<>();
    for (Instant capture : captures) {
      Project.Version last = expected.isEmpty() ? null : expected.get(expected.size() - 1);
      if (last == null || last.region() != regions.get(capture)) {
        if (last != null) {
          expected.set(
              expected.size() - 1, new Project.Version(last.region(), last.from(), capture));
        }
        expected.add(new Project.Version(regions.get(capture), capture, null));
      }
    }
    assertThat(history).as("one unbroken history of what each capture found").isEqualTo(expected);
  }

  private boolean isInFrozenWeek(Cell cell) {
    return freezes
        && cell.day > 0
        && !Project.startOf(cell.day - (cell.day - 1) % 7 + 8).isAfter(now);
  }

  void judge(Command command) {
    commands++;
    Map<String, Map<Integer, List<Long>>> before = rows;
    if (tables.contains(Project.REGIONAL)) {
      judgeSnapshot(command);
    }
    rows = tables.stream().collect(toMap(table -> table, project::rows));
    Map<Cell, Overview.Cell> earlier = Map.copyOf(standings);
    standings.clear();
    project
        .status()
        .forEach(
            table ->
                table
                    .cells()
                    .forEach(
                        cell ->
                            standings.put(
                                new Cell(table.table(), MemoryTable.dayOf(cell.partition())),
                                cell)));
    List<Cell> changed = new ArrayList<>();
    for (String table : tables) {
      Stream.concat(before.get(table).keySet().stream(), rows.get(table).keySet().stream())
          .distinct()
          .filter(day -> !at(before, table, day).equals(at(rows, table, day)))
          .forEach(day -> changed.add(new Cell(table, day)));
    }
    if (command.kind == Kind.STAGE
        || command.kind == Kind.OTHER
        || (command.result == null && !command.died)) {
      assertThat(changed).as("what a command without a write has changed").isEmpty();
    }
    for (Cell cell : changed) {
      judgeWrite(command, cell, at(before, cell.table, cell.day));
    }
    standings.forEach(this::judgeStanding);
    if (command.kind == Kind.NIGHT && command.result != null) {
      judgeNight(earlier);
      if (command.result.status() == Status.SUCCEEDED) {
        standings.forEach(this::judgeFrozen);
      }
    }
    if (command.kind == Kind.UNDO
        && command.result != null
        && command.result.status() == Status.SUCCEEDED
        && !firstCommand.containsKey(command.id)) {
      judgeUndo(command, before, changed);
    }
    if (!changed.isEmpty() || command.died) {
      firstCommand.putIfAbsent(command.id, commands);
    }
    for (Cell cell : changed) {
      // A partition that was open when it was staged is not finished by its publish.
      Instant computedAt =
          command.kind == Kind.PUBLISH && standings.get(cell).reason() == Reason.WAS_OPEN
              ? project.ledger().require(command.id).startedAt()
              : now;
      lastWrite.put(cell, new Write(command.id, commands, computedAt, !command.died));
      firstReplaced
          .computeIfAbsent(command.id, id -> new HashMap<>())
          .putIfAbsent(cell, at(before, cell.table, cell.day));
    }
  }

  private void judgeWrite(Command command, Cell cell, List<Long> old) {
    List<Long> row = at(rows, cell.table, cell.day);
    String source = SOURCE_OF.get(cell.table);
    if (command.kind == Kind.NIGHT || command.kind == Kind.RUN) {
      check(
          row.equals(truth(cell, versions.get(cell.table), rows, true)),
          cell,
          "is written from all rows that there ever were");
      for (Cell read : upstreamOf(cell)) {
        Overview.Cell upstream = standings.get(read);
        boolean isOwed =
            read.day < dayNow()
                && at(rows, read.table, read.day).isEmpty()
                && sum("orders", Project.windowOf("daily", read.day), false).isPresent()
                && (upstream == null
                    || upstream.standing() == Overview.Standing.MISSING
                    || upstream.standing() == Overview.Standing.FAILED
                    || project.ledger().isUndoneToNothing(read.table, upstream.partition()));
        check(!isOwed, cell, "is not computed over the hole " + read);
      }
    } else if (source != null && !row.isEmpty()) {
      check(lastArrivalIn(cell) > 0, cell, "holds all rows that had arrived at some time");
    } else if (source != null && command.kind != Kind.UNDO) {
      check(old.isEmpty(), cell, "keeps its rows");
    }
    Write last = lastWrite.get(cell);
    boolean wasFinished =
        last != null
            && last.isRecorded
            && !old.isEmpty()
            && !row.isEmpty()
            && (cell.day == 0
                || !last.at.isBefore(
                    Project.startOf(cell.day + (cell.table.equals("weekly") ? 7 : 1))))
            && !project
                .ledger()
                .backfill(last.id)
                .filter(header -> header.undoes() != null)
                .isPresent();
    if (wasFinished && isInFrozenWeek(cell)) {
      check(
          command.kind == Kind.PUBLISH || (command.kind == Kind.UNDO && command.isForced),
          cell,
          "is frozen; it was " + old);
      count("frozen partitions changed by " + command.kind);
    }
    if (cell.table.equals(Project.REGIONAL) && wasFinished && command.kind != Kind.UNDO) {
      BackfillRecord writer = project.ledger().require(command.id);
      boolean isCorrection = !writer.request().selection().latest().isEmpty();
      check(
          isCorrection
              ? regions.tailMap(writer.startedAt()).containsValue(row.get(1))
              : row.get(1).equals(old.get(1)),
          cell,
          "takes another region only by --latest; it was " + old);
      count(isCorrection ? "regions corrected" : "regions kept");
    }
    if (guarded.contains(cell.table) && wasFinished && command.kind != Kind.UNDO) {
      boolean isLateData =
          old.get(2).equals(row.get(2))
              && (cell.table.matches("weekly|factor") || old.get(1).equals(row.get(1)));
      check(
          isLateData || (command.kind == Kind.PUBLISH && command.isApproved),
          cell,
          "takes in only late data without a second person; it was " + old);
      count(isLateData ? "late data in a guarded table" : "approved changes");
    }
  }

  /** Whether a deletion has come up to rows of the window that the stored total does not hold. */
  private boolean startsUncounted(Cell cell, boolean isRecorded) {
    String source = SOURCE_OF.get(cell.table);
    Window window = Project.windowOf(cell.table, cell.day);
    int counted = !isRecorded || at(rows, cell.table, cell.day).isEmpty() ? 0 : lastArrivalIn(cell);
    Instant lastEarlierDay = written.get(source).lowerKey(window.start());
    Instant firstDay = written.get(source).ceilingKey(window.start());
    return lastEarlierDay != null
        && written.get(source).get(lastEarlierDay).stream().anyMatch(row -> row.isDeleted)
        && (counted == 0
            || written.get(source).get(firstDay).stream()
                    .min(Comparator.comparing(row -> row.at))
                    .orElseThrow()
                    .arrival
                > counted);
  }

  /** The last arrival of rows that the stored total holds; 0 if it is the sum of no such time. */
  private int lastArrivalIn(Cell cell) {
    NavigableMap<Integer, Long> byArrival = new TreeMap<>();
    in(SOURCE_OF.get(cell.table), Project.windowOf(cell.table, cell.day))
        .forEach(row -> byArrival.merge(row.arrival, row.amount, Long::sum));
    long sum = 0;
    for (Map.Entry<Integer, Long> arrival : byArrival.entrySet()) {
      sum += arrival.getValue();
      if (sum == at(rows, cell.table, cell.day).get(0)) {
        return arrival.getKey();
      }
    }
    return 0;
  }

  private List<Cell> upstreamOf(Cell cell) {
    return switch (cell.table) {
      case "weekly" ->
          IntStream.range(cell.day, cell.day + 7).mapToObj(day -> new Cell("daily", day)).toList();
      case "running" ->
          cell.day == 1
              ? List.of(new Cell("daily", 1))
              : List.of(new Cell("daily", cell.day), new Cell("running", cell.day - 1));
      default -> List.of();
    };
  }

  private void judgeStanding(Cell cell, Overview.Cell standing) {
    List<Long> row = at(rows, cell.table, cell.day);
    String source = SOURCE_OF.get(cell.table);
    Window window = Project.windowOf(cell.table, cell.day);
    boolean isRecorded =
        Optional.ofNullable(lastWrite.get(cell)).filter(write -> !write.isRecorded).isEmpty();
    if (row.isEmpty()
        && (standing.standing() == Overview.Standing.DONE
            || standing.reason() == Reason.WAS_OPEN)) {
      builtEmpty.add(cell);
    }
    switch (standing.standing()) {
      case DONE ->
          check(
              row.equals(truth(cell, versions.get(cell.table), rows, false)),
              cell,
              "is done only with its query's rows");
      case EXPIRED -> {
        boolean isForetold =
            "orders".equals(source)
                && retention != null
                && window.start().isBefore(now.minus(retention));
        boolean hasLost =
            source != null
                ? in(source, window).anyMatch(one -> one.isDeleted)
                : upstreamOf(cell).stream()
                    .anyMatch(
                        read ->
                            !Optional.ofNullable(lastWrite.get(read))
                                .map(Write::isRecorded)
                                .orElse(true));
        // Where the source's oldest day came too late to be counted, nobody can tell that it is
        // whole.
        boolean mayHaveLost = source != null && startsUncounted(cell, isRecorded);
        check(
            isForetold || hasLost || mayHaveLost,
            cell,
            "has expired only if its source has lost rows");
        count("expired");
      }
      case STALE -> {
        if (standing.reason() == Reason.INPUT_CHANGED
            && cell.table.matches("daily|trailing|booked")
            && !row.isEmpty()
            && isRecorded) {
          int last = lastArrivalIn(cell);
          check(
              in(source, window).noneMatch(one -> one.isDeleted && one.arrival <= last),
              cell,
              "is not called stale once its rows have expired");
        }
        if (standing.reason() == Reason.INPUT_CHANGED
            && cell.table.equals(Project.REGIONAL)
            && !row.isEmpty()
            && isRecorded) {
          check(
              !sum(source, window, false).equals(Optional.of(row.get(0))),
              cell,
              "is stale only for late rows");
        }
        if (standing.reason() == Reason.TARGET_CHANGED) {
          check(!isRecorded, cell, "is target-changed only after a crash");
        }
        count("stale: " + standing.reason().label());
      }
      default -> count(standing.standing().label());
    }
  }

  /** {@code earlier} is where the partitions stood before the night. */
  private void judgeNight(Map<Cell, Overview.Cell> earlier) {
    int day = dayNow() - 1;
    boolean paymentsAreWhole = in("payments", Window.ALL).noneMatch(row -> row.isDeleted);
    Predicate<String> isInOrder =
        table ->
            standings.entrySet().stream()
                .filter(one -> one.getKey().table.equals(table))
                .noneMatch(
                    one ->
                        Stream.of(
                                one.getValue(), earlier.getOrDefault(one.getKey(), one.getValue()))
                            .anyMatch(
                                cell ->
                                    Set.of(
                                                Overview.Standing.FAILED,
                                                Overview.Standing.PENDING,
                                                Overview.Standing.MISSING,
                                                Overview.Standing.STAGED)
                                            .contains(cell.standing())
                                        || cell.reason() == Reason.UNDONE));
    for (String table : tables.stream().filter(name -> !name.matches("lifetime|factor")).toList()) {
      Cell cell = new Cell(table, table.equals("weekly") ? day - (day - 1) % 7 : day);
      boolean ordersAreSound =
          sum("orders", Project.windowOf("daily", day), false)
              .filter(total -> total >= 0)
              .isPresent();
      boolean isDue =
          switch (table) {
            case "daily" -> ordersAreSound;
            case "trailing" ->
                ordersAreSound
                    && in("orders", Project.windowOf(table, day)).noneMatch(row -> row.isDeleted);
            case "shares" -> paymentsAreWhole && isInOrder.test(table);
            case Project.REGIONAL -> true;
            case "booked" -> isInOrder.test("factor");
            default -> ordersAreSound && isInOrder.test("daily") && isInOrder.test(table);
          };
      if (isDue) {
        check(
            at(rows, table, cell.day).equals(truth(cell, versions.get(table), rows, true)),
            cell,
            "is loaded in its night");
        count("loads of " + table);
      }
    }
  }

  /** After a night that has succeeded. */
  private void judgeFrozen(Cell cell, Overview.Cell standing) {
    List<Long> row = at(rows, cell.table, cell.day);
    if (standing.frozen()
        && standing.reason() == Reason.INPUT_CHANGED
        && cell.table.matches("trailing|regional")
        && !row.isEmpty()) {
      check(
          lastArrivalIn(cell)
              == in(SOURCE_OF.get(cell.table), Project.windowOf(cell.table, cell.day))
                  .mapToInt(one -> one.arrival)
                  .max()
                  .orElseThrow(),
          cell,
          "has its late rows in a stage");
    }
    if (standing.frozen()
        && standing.standing() == Overview.Standing.STAGED
        && standing.backfillId().startsWith("frozen")) {
      count("waiting");
    }
  }

  private void judgeUndo(
      Command undo, Map<String, Map<Integer, List<Long>>> before, List<Cell> changed) {
    Map<Cell, List<Long>> replaced = firstReplaced.getOrDefault(undo.undoes, Map.of());
    boolean isNight = project.ledger().require(undo.undoes).kind() == BackfillRecord.Kind.SCHEDULED;
    replaced.forEach(
        (cell, old) -> {
          List<Long> row = at(rows, cell.table, cell.day);
          List<Long> was = at(before, cell.table, cell.day);
          if (lastWrite.get(cell).id.equals(undo.undoes)) {
            boolean isRecomputed =
                !cell.table.matches("daily|trailing|lifetime|shares|factor|regional")
                    && (old.isEmpty()
                        ? builtEmpty.contains(cell)
                            && !row.isEmpty()
                            && row.equals(truth(cell, row.get(2), rows, true))
                        : row.equals(truth(cell, old.get(2), rows, true)));
            check(row.equals(old) || isRecomputed, cell, "goes back to " + old);
            count("partitions put back");
          } else if (!undo.isForced && !old.isEmpty() && !was.isEmpty() && !row.equals(old)) {
            check(row.equals(truth(cell, row.get(2), rows, true)), cell, "keeps its later loads");
            check(
                isNight || row.get(2).equals(old.get(2)) || row.get(2).equals(was.get(2)),
                cell,
                "gets the logic that it had");
            count(
                row.get(2).equals(was.get(2))
                    ? "later loads kept"
                    : "later loads kept, with the old logic");
          }
        });
    for (Cell cell : changed) {
      check(
          replaced.containsKey(cell) || cell.table.matches("weekly|running|booked"),
          cell,
          "changes only if it was written by the backfill, or reads a table");
    }
    for (String table : undo.isForced ? List.<String>of() : List.of("weekly", "running")) {
      rows.get(table)
          .forEach(
              (day, row) -> {
                Cell cell = new Cell(table, day);
                List<Long> was = at(before, table, day);
                Write last = lastWrite.get(cell);
                boolean hasReadThem =
                    !replaced.containsKey(cell)
                        && !was.isEmpty()
                        && was.equals(truth(cell, was.get(2), before, true))
                        && last.isRecorded
                        && last.command > firstCommand.getOrDefault(undo.undoes, Integer.MAX_VALUE);
                if (hasReadThem
                    && !(table.equals("running")
                        && day > 1
                        && at(rows, table, day - 1).isEmpty())) {
                  check(
                      row.equals(truth(cell, row.get(2), rows, true)),
                      cell,
                      "no longer holds undone rows");
                  count(row.equals(was) ? "readers left" : "readers recomputed");
                }
              });
    }
  }

  /** Once every fault is mended, and all history has been backfilled. */
  void judgeEnd() {
    standings.forEach(
        (cell, standing) ->
            check(
                standing.standing() == Overview.Standing.DONE
                    || standing.standing() == Overview.Standing.EXPIRED
                    || standing.reason() == Reason.WAS_OPEN,
                cell,
                "is done in the end"));
    count("mended histories");
  }

  int dayNow() {
    return (int) Duration.between(Project.startOf(0), now).toDays();
  }

  private void check(boolean holds, Cell cell, String promise) {
    if (!holds) {
      throw new AssertionError(
          "%s %s. It holds %s, and is %s"
              .formatted(cell, promise, at(rows, cell.table, cell.day), standings.get(cell)));
    }
  }

  private void count(String situation) {
    seen.merge(situation, 1, Integer::sum);
  }
}
