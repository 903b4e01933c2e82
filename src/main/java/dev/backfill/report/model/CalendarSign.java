package dev.backfill.report.model;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.status.Overview.Cell;

/** A partition's sign in the calendar, the most urgent first. */
public enum CalendarSign {
  FAILED('X', "failed"),
  UNDONE('u', "stale: undone"),
  LOGIC_CHANGED('l', "stale: logic-changed"),
  INPUT_CHANGED('i', "stale: input-changed"),
  TARGET_CHANGED('t', "stale: target-changed"),
  WAS_OPEN('o', "stale: was-open"),
  UPSTREAM_STALE('^', "stale: upstream-stale"),
  STALE('s', "stale"),
  PENDING('P', "pending"),
  STAGED('S', "staged"),
  MISSING('.', "missing"),
  EXPIRED('e', "expired"),
  DECLINED('d', "declined"),
  DONE('#', "done");

  private final char sign;
  private final String meaning;

  CalendarSign(char sign, String meaning) {
    this.sign = sign;
    this.meaning = meaning;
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
      case DECLINED -> DECLINED;
      case STALE ->
          switch (requireNonNullElse(cell.reason(), Reason.FORCED)) {
            case UNDONE -> UNDONE;
            case LOGIC_CHANGED -> LOGIC_CHANGED;
            case INPUT_CHANGED -> INPUT_CHANGED;
            case TARGET_CHANGED -> TARGET_CHANGED;
            case WAS_OPEN -> WAS_OPEN;
            case UPSTREAM_STALE -> UPSTREAM_STALE;
            case MISSING, FAILED, FORCED, ROLLING, EXPIRED -> STALE;
          };
    };
  }

  public CalendarSign orMoreUrgent(CalendarSign other) {
    return compareTo(other) <= 0 ? this : other;
  }
}
