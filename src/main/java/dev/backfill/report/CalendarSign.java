package dev.backfill.report;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.history.Overview.Cell;

/** A partition's sign in the calendar, the most urgent first. */
public enum CalendarSign {
  FAILED('X', "failed", AnsiColor.BAD),
  UNDONE('u', "stale: undone", AnsiColor.WARNING),
  LOGIC_CHANGED('l', "stale: logic-changed", AnsiColor.WARNING),
  INPUT_CHANGED('i', "stale: input-changed", AnsiColor.WARNING),
  TARGET_CHANGED('t', "stale: target-changed", AnsiColor.WARNING),
  WAS_OPEN('o', "stale: was-open", AnsiColor.WARNING),
  STALE('s', "stale", AnsiColor.WARNING),
  PENDING('P', "pending", AnsiColor.WAITING),
  STAGED('S', "staged", AnsiColor.WAITING),
  MISSING('.', "missing", AnsiColor.PLAIN),
  EXPIRED('e', "expired", AnsiColor.PLAIN),
  DONE('#', "done", AnsiColor.GOOD);

  final char sign;
  final String meaning;
  final AnsiColor ink;

  CalendarSign(char sign, String meaning, AnsiColor ink) {
    this.sign = sign;
    this.meaning = meaning;
    this.ink = ink;
  }

  public char sign() {
    return sign;
  }

  public String meaning() {
    return meaning;
  }

  public static CalendarSign of(Cell cell) {
    return switch (cell.standing()) {
      case DONE -> DONE;
      case FAILED -> FAILED;
      case STAGED -> STAGED;
      case PENDING -> PENDING;
      case MISSING -> MISSING;
      case EXPIRED -> EXPIRED;
      case STALE ->
          switch (requireNonNullElse(cell.reason(), Reason.FORCED)) {
            case UNDONE -> UNDONE;
            case LOGIC_CHANGED -> LOGIC_CHANGED;
            case INPUT_CHANGED -> INPUT_CHANGED;
            case TARGET_CHANGED -> TARGET_CHANGED;
            case WAS_OPEN -> WAS_OPEN;
            case MISSING, FAILED, FORCED, ROLLING, EXPIRED -> STALE;
          };
    };
  }

  CalendarSign orMoreUrgent(CalendarSign other) {
    return compareTo(other) <= 0 ? this : other;
  }
}
