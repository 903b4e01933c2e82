package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Reason;
import dev.backfill.console.server.Params;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.status.Overview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where a table stands. Every sign, sentence and button for it follows from this. */
final class TableState {
  private static final int BARS = 120;
  private static final int MOST_DATES = 400;

  private final Overview.Coverage table;
  private final boolean isChecked;
  private final List<Overview.Cell> cells;
  private final Map<Look, Integer> counts = new EnumMap<>(Look.class);
  private final List<Partition> frozen;
  private final List<Bar> strip;
  private final List<Finding> findings;

  /** How many partitions have one look. */
  record Count(String kind, String symbol, String words) {}

  /** A stretch of the strip, in bars. What needs someone stands taller. */
  record Bar(int from, int width, String kind, int top, boolean frozen) {}

  /** Partitions that are not up to date for one cause, and the way on. */
  record Finding(
      String kind,
      String symbol,
      String sentence,
      String count,
      List<String> ranges,
      @Nullable String href,
      String button,
      boolean showsQuery) {}

  /** Unless it {@code isChecked}, the coverage is what is on record. */
  TableState(Overview.Coverage table, boolean isChecked) {
    this.table = table;
    this.isChecked = isChecked;
    Partition last =
        table.cells().isEmpty() ? null : table.cells().get(table.cells().size() - 1).partition();
    Stream<Overview.Cell> due =
        table.gaps().getOrDefault(Reason.MISSING, List.of()).stream()
            .filter(partition -> last != null && partition.compareTo(last) > 0)
            .map(
                partition ->
                    new Overview.Cell(
                        partition, Overview.Standing.MISSING, null, null, null, false));
    this.cells = Stream.concat(table.cells().stream(), due).toList();
    cells.forEach(cell -> counts.merge(look(cell), 1, Integer::sum));
    this.frozen =
        cells.stream().filter(Overview.Cell::frozen).map(Overview.Cell::partition).toList();
    this.strip = bars();
    this.findings = byCause();
  }

  List<Bar> strip() {
    return strip;
  }

  List<Finding> findings() {
    return findings;
  }

  Overview.Coverage table() {
    return table;
  }

  Look look(Overview.Cell cell) {
    return Look.of(cell, isChecked);
  }

  Look worst() {
    return counts.keySet().stream().findFirst().orElse(Look.MISSING);
  }

  List<Count> counts() {
    boolean isWhole = table.grain() == Grain.NONE;
    List<Count> all = new ArrayList<>();
    counts.forEach(
        (look, count) ->
            all.add(
                new Count(
                    look.kind(),
                    look.symbol,
                    isWhole ? look.words : table.grain().count(count) + " " + look.words)));
    if (!frozen.isEmpty()) {
      all.add(new Count("frozen", "", table.grain().count(frozen.size()) + " frozen"));
    }
    return cells.isEmpty()
        ? List.of(new Count(Look.MISSING.kind(), Look.MISSING.symbol, "never run"))
        : all;
  }

  int length() {
    return Math.min(BARS, cells.size());
  }

  String first() {
    return cells.get(0).partition().id();
  }

  String last() {
    return cells.get(cells.size() - 1).partition().id();
  }

  /** Empty for a table without a history. A bar shows the most urgent of its partitions. */
  private List<Bar> bars() {
    List<Bar> bars = new ArrayList<>();
    for (int i = 0; table.grain() != Grain.NONE && i < length(); i++) {
      List<Overview.Cell> some =
          cells.subList(i * cells.size() / length(), (i + 1) * cells.size() / length());
      Look look = some.stream().map(this::look).min(Comparator.naturalOrder()).orElseThrow();
      boolean frozen = some.stream().anyMatch(Overview.Cell::frozen);
      Bar before = bars.isEmpty() ? null : bars.get(bars.size() - 1);
      if (before != null && before.kind.equals(look.kind()) && before.frozen == frozen) {
        bars.set(
            bars.size() - 1,
            new Bar(before.from, before.width + 1, before.kind, before.top, frozen));
      } else {
        bars.add(
            new Bar(
                i,
                1,
                look.kind(),
                switch (look) {
                  case FAILED, STALE, STAGED, PENDING -> 0;
                  case MISSING -> 13;
                  default -> 7;
                },
                frozen));
      }
    }
    return bars;
  }

  String sentence(Overview.Cell cell) {
    return switch (look(cell)) {
      case FAILED -> Words.reason(Reason.FAILED, null);
      case STALE -> Words.reason(requireNonNull(cell.reason()), cell.cause());
      case UNCHECKED -> "Loaded, but its inputs are not checked.";
      case PENDING -> "The unfinished backfill " + cell.backfillId() + " has claimed it.";
      case STAGED ->
          (cell.frozen() ? "It is frozen, and its change waits in " : "New rows wait in the stage ")
              + cell.backfillId()
              + ".";
      case MISSING -> Words.reason(Reason.MISSING, null);
      case EXPIRED -> Words.reason(Reason.EXPIRED, null);
      case DECLINED -> "It is frozen, and its change was declined with " + cell.backfillId() + ".";
      case DONE -> "Up to date.";
    };
  }

  private List<Finding> byCause() {
    return cells.stream()
        .filter(cell -> look(cell) != Look.DONE && look(cell) != Look.UNCHECKED)
        .sorted(Comparator.comparing(this::look))
        .collect(Collectors.groupingBy(this::sentence, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(this::finding)
        .toList();
  }

  /** The frozen partitions, as ranges. */
  String frozen() {
    return Ranges.inWords(frozen);
  }

  private Finding finding(List<Overview.Cell> alike) {
    Overview.Cell cell = alike.get(0);
    Look look = look(cell);
    List<Partition> partitions = alike.stream().map(Overview.Cell::partition).toList();
    List<String> ranges = Ranges.each(partitions, Partition::id, " to ");
    boolean follows = cell.reason() == Reason.UPSTREAM_STALE;
    boolean isFixable =
        !follows && (look == Look.STALE || look == Look.FAILED || look == Look.MISSING);
    String href =
        isFixable
            ? form(partitions, ranges.size() == 1)
            : follows
                ? table.inputs().stream()
                    .map(TablePlan.InputPlan::name)
                    .filter(name -> String.valueOf(cell.cause()).startsWith(name + " "))
                    .findFirst()
                    .map(name -> "/tables/" + name)
                    .orElse(null)
                : look == Look.EXPIRED ? null : "/backfills/" + cell.backfillId();
    boolean isWhole = table.grain() == Grain.NONE;
    return new Finding(
        look.kind(),
        look.symbol,
        sentence(cell),
        isWhole ? "The whole table" : table.grain().count(partitions.size()),
        isWhole ? List.of() : ranges,
        href,
        !isFixable ? "Open it" : look == Look.MISSING ? "Load these" : "Fix these",
        cell.reason() == Reason.LOGIC_CHANGED);
  }

  /** Past so many dates, the range around them; it skips those that are up to date. */
  private String form(List<Partition> partitions, boolean isOneRange) {
    Params form = Params.NONE.with("table", table.table());
    return (table.grain() == Grain.NONE
            ? form.with("extent", "full")
            : isOneRange || partitions.size() > MOST_DATES
                ? form.with("start", partitions.get(0).id())
                    .with("end", partitions.get(partitions.size() - 1).id())
                : form.with("dates", partitions.stream().map(Partition::id).collect(joining(","))))
        .on("/new");
  }
}
