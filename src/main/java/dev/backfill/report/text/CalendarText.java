package dev.backfill.report.text;

import dev.backfill.report.model.CalendarSign;
import dev.backfill.status.Overview.Cell;
import dev.backfill.status.Overview.Coverage;
import dev.backfill.time.Grain;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZonedDateTime;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/**
 * A table's partitions as a calendar that fits a screen: long even stretches fold, and failing that
 * it zooms out.
 */
final class CalendarText {
  private static final int UNFOLDED_LINES = 14;
  private static final int MOST_LINES = 25;

  /** One line, or several in which every mark is the same. Marks are by their place in the line. */
  private record Line(String first, String last, Map<Integer, CalendarSign> marks) {
    boolean isEven() {
      return Set.copyOf(marks.values()).size() == 1;
    }

    CalendarSign anyMark() {
      return marks.values().iterator().next();
    }
  }

  private CalendarText() {}

  static void print(TextLines screen, Coverage table) {
    Grain unit = table.grain();
    List<Line> lines = lines(table, unit);
    while (lines.size() > MOST_LINES && unit.compareTo(Grain.MONTH) < 0) {
      unit = unit == Grain.HOUR ? Grain.DAY : Grain.MONTH;
      lines = lines(table, unit);
    }
    String indent = " ".repeat(2 + lines.get(0).first().length() + 2);
    String ruler = ruler(unit);
    screen.add(indent).line(AnsiColor.QUIET, ruler);
    for (Line line : lines) {
      if (line.first().equals(line.last())) {
        screen.add("  " + line.first() + "  ");
        for (int place = 0; place <= Collections.max(line.marks().keySet()); place++) {
          CalendarSign mark = line.marks().get(place);
          screen
              .add(
                  mark == null ? AnsiColor.PLAIN : AnsiColor.of(mark),
                  mark == null ? " " : String.valueOf(mark.sign()))
              .add(" ".repeat(pitch(unit) - 1));
        }
        screen.endLine();
      } else {
        screen
            .add("  " + line.first() + ".." + line.last() + "  ")
            .line(AnsiColor.of(line.anyMark()), "all " + line.anyMark().sign());
      }
    }
    if (unit != table.grain()) {
      screen.line(
          AnsiColor.QUIET,
          "  Each mark is a "
              + unit.label()
              + ", and shows its most urgent "
              + table.grain().label()
              + ".");
    }
  }

  private static List<Line> lines(Coverage table, Grain unit) {
    Map<String, Map<Integer, CalendarSign>> marks = new LinkedHashMap<>();
    for (Cell cell : table.cells()) {
      ZonedDateTime start = cell.partition().start();
      marks
          .computeIfAbsent(lineOf(start.toLocalDate(), unit), line -> new HashMap<>())
          .merge(placeOf(start, unit), CalendarSign.of(cell), CalendarSign::orMoreUrgent);
    }
    List<Line> lines =
        marks.entrySet().stream()
            .map(line -> new Line(line.getKey(), line.getKey(), line.getValue()))
            .toList();
    return lines.size() <= UNFOLDED_LINES ? lines : folded(lines);
  }

  // The first and last lines stay, since they show where the table starts and ends.
  private static List<Line> folded(List<Line> lines) {
    List<Line> folded = new ArrayList<>(lines.subList(0, 2));
    for (Line line : lines.subList(2, lines.size() - 1)) {
      Line above = folded.get(folded.size() - 1);
      if (above.isEven() && line.isEven() && above.anyMark() == line.anyMark()) {
        folded.set(folded.size() - 1, new Line(above.first(), line.last(), above.marks()));
      } else {
        folded.add(line);
      }
    }
    folded.add(lines.get(lines.size() - 1));
    return folded;
  }

  private static String lineOf(LocalDate day, Grain unit) {
    return switch (unit) {
      case HOUR -> day.toString();
      case DAY -> YearMonth.from(day).toString();
      case WEEK -> String.valueOf(day.get(IsoFields.WEEK_BASED_YEAR));
      case MONTH, QUARTER -> String.valueOf(day.getYear());
      case YEAR, NONE -> day.getYear() / 10 + "0s";
    };
  }

  private static int placeOf(ZonedDateTime start, Grain unit) {
    return switch (unit) {
      case HOUR -> start.getHour();
      case DAY -> start.getDayOfMonth() - 1;
      case WEEK -> start.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR) - 1;
      case MONTH -> start.getMonthValue() - 1;
      case QUARTER -> start.get(IsoFields.QUARTER_OF_YEAR) - 1;
      case YEAR, NONE -> start.getYear() % 10;
    };
  }

  /** Characters from one mark to the next. */
  private static int pitch(Grain unit) {
    return switch (unit) {
      case WEEK -> 1;
      case HOUR, DAY, YEAR, NONE -> 2;
      case MONTH, QUARTER -> 4;
    };
  }

  private static String ruler(Grain unit) {
    return switch (unit) {
      case HOUR -> ticks(unit, 0, "", 0, 3, 6, 9, 12, 15, 18, 21);
      case DAY -> ticks(unit, 1, "", 1, 5, 10, 15, 20, 25, 30);
      case WEEK -> ticks(unit, 1, "W", 1, 10, 20, 30, 40, 50);
      case MONTH -> "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
      case QUARTER -> ticks(unit, 1, "Q", 1, 2, 3, 4);
      case YEAR, NONE -> ticks(unit, 0, "", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    };
  }

  private static String ticks(Grain unit, int origin, String prefix, int... numbers) {
    String ruler = "";
    for (int number : numbers) {
      ruler = StringUtils.rightPad(ruler, (number - origin) * pitch(unit)) + prefix + number;
    }
    return ruler;
  }
}
