package dev.backfill.console.page;

import dev.backfill.console.server.Params;
import dev.backfill.console.server.Visit;
import dev.backfill.status.Overview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * A screenful of a table's partitions: a month of hours, a year of days, or a decade of longer
 * ones.
 *
 * @param earlier the address of the screenful before; "" if there is none
 */
record CalendarGrid(String title, String unit, String earlier, String later, List<Line> lines) {
  record Line(String name, List<Mark> marks) {}

  /**
   * @param address opens the form, or first asks for the range's other end
   */
  record Mark(
      String id,
      String label,
      String kind,
      String sign,
      String meaning,
      String address,
      boolean isChosen) {}

  static CalendarGrid of(TableState state, Visit visit) {
    Overview.Coverage table = state.table();
    List<Overview.Cell> all = table.cells();
    Function<Overview.Cell, YearMonth> pageOf = cell -> pageOf(cell.partition());
    YearMonth asked =
        visit.params().get("from").matches("\\d{4}-(0[1-9]|1[0-2])")
            ? YearMonth.parse(visit.params().get("from"))
            : pageOf.apply(all.get(all.size() - 1));
    int first = Math.min(all.size() - 1, indexOf(all, pageOf, asked));
    YearMonth page = pageOf.apply(all.get(first));
    first = indexOf(all, pageOf, page);
    int end = indexOf(all, pageOf, page.plusMonths(1));

    Map<String, List<Mark>> lines = new LinkedHashMap<>();
    for (Overview.Cell cell : all.subList(first, end)) {
      lines
          .computeIfAbsent(lineOf(cell.partition()), name -> new ArrayList<>())
          .add(mark(state, cell, visit, page));
    }
    IntFunction<String> address =
        index ->
            visit.params().with("from", pageOf.apply(all.get(index)).toString()).on(visit.path());
    return new CalendarGrid(
        table.grain() == Grain.NONE
            ? "The whole table"
            : all.get(first).partition().id() + " to " + all.get(end - 1).partition().id(),
        table.grain().label(),
        first == 0 ? "" : address.apply(first - 1),
        end == all.size() ? "" : address.apply(end),
        lines.entrySet().stream().map(line -> new Line(line.getKey(), line.getValue())).toList());
  }

  /** The first cell on that page or after it. */
  private static int indexOf(
      List<Overview.Cell> cells, Function<Overview.Cell, YearMonth> pageOf, YearMonth page) {
    return (int) cells.stream().takeWhile(cell -> pageOf.apply(cell).isBefore(page)).count();
  }

  private static YearMonth pageOf(Partition partition) {
    int year = partition.start().getYear();
    return switch (partition.grain()) {
      case HOUR -> YearMonth.of(year, partition.start().getMonth());
      case DAY, WEEK -> YearMonth.of(year, 1);
      default -> YearMonth.of(year - year % 10, 1);
    };
  }

  private static String lineOf(Partition partition) {
    return switch (partition.grain()) {
      case NONE -> "";
      case HOUR -> format(partition, "d MMM");
      case DAY, WEEK -> format(partition, "MMM");
      default -> format(partition, "uuuu");
    };
  }

  private static String labelOf(Partition partition) {
    return switch (partition.grain()) {
      case NONE -> "all";
      case HOUR -> format(partition, "H");
      case DAY, WEEK -> format(partition, "d");
      case MONTH -> format(partition, "MMM");
      case QUARTER -> format(partition, "QQQ");
      case YEAR -> format(partition, "uuuu");
    };
  }

  private static Mark mark(TableState state, Overview.Cell cell, Visit visit, YearMonth page) {
    Partition partition = cell.partition();
    Look look = state.look(cell);
    String id = partition.id();
    String chosen = visit.params().get("start");
    Params form = Params.NONE.with("table", state.table().table());
    boolean isAfter = id.compareTo(chosen) >= 0;
    return new Mark(
        id,
        labelOf(partition),
        look.kind() + (cell.frozen() ? " frozen" : ""),
        look.symbol,
        state.sentence(cell) + (cell.frozen() ? " Frozen." : ""),
        partition.isWhole()
            ? form.with("extent", "full").on("/new")
            : chosen.isEmpty()
                ? Params.NONE.with("from", page.toString()).with("start", id).on(visit.path())
                : form.with("start", isAfter ? chosen : id)
                    .with("end", isAfter ? id : chosen)
                    .on("/new"),
        id.equals(chosen));
  }

  private static String format(Partition partition, String pattern) {
    return partition.start().format(DateTimeFormatter.ofPattern(pattern, Locale.US));
  }
}
