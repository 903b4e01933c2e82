package dev.backfill.report;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.run.Overview.Cell;

/** A partition's sign in the calendar, the most urgent first. */
enum Mark {
  FAILED('X', "failed", Ink.BAD),
  UNDONE('u', "stale: undone", Ink.WARNING),
  LOGIC_CHANGED('l', "stale: logic-changed", Ink.WARNING),
  INPUT_CHANGED('i', "stale: input-changed", Ink.WARNING),
  TARGET_CHANGED('t', "stale: target-changed", Ink.WARNING),
  WAS_OPEN('o', "stale: was-open", Ink.WARNING),
  STALE('s', "stale", Ink.WARNING),
  PENDING('P', "pending", Ink.WAITING),
  STAGED('S', "staged", Ink.WAITING),
  MISSING('.', "missing", Ink.PLAIN),
  DONE('#', "done", Ink.GOOD);

  final char sign;
  final String meaning;
  final Ink ink;

  Mark(char sign, String meaning, Ink ink) {
    this.sign = sign;
    this.meaning = meaning;
    this.ink = ink;
  }

  static Mark of(Cell cell) {
    return switch (cell.standing()) {
      case DONE -> DONE;
      case FAILED -> FAILED;
      case STAGED -> STAGED;
      case PENDING -> PENDING;
      case MISSING -> MISSING;
      case STALE ->
          switch (requireNonNullElse(cell.reason(), Reason.FORCED)) {
            case UNDONE -> UNDONE;
            case LOGIC_CHANGED -> LOGIC_CHANGED;
            case INPUT_CHANGED -> INPUT_CHANGED;
            case TARGET_CHANGED -> TARGET_CHANGED;
            case WAS_OPEN -> WAS_OPEN;
            case MISSING, FAILED, FORCED, ROLLING -> STALE;
          };
    };
  }

  Mark orMoreUrgent(Mark other) {
    return compareTo(other) <= 0 ? this : other;
  }
}
