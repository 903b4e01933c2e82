package dev.backfill.report.text;

import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Status;
import dev.backfill.report.model.CalendarSign;

/** What a colour means. Text must say the same without it. */
enum AnsiColor {
  PLAIN(0),
  STRONG(1),
  QUIET(2),
  BAD(31),
  GOOD(32),
  WARNING(33),
  WAITING(36);

  final int code;

  AnsiColor(int code) {
    this.code = code;
  }

  static AnsiColor of(Outcome outcome) {
    return switch (outcome) {
      case WRITTEN -> GOOD;
      case CLEARED, BLOCKED, EXPIRED -> WARNING;
      case FAILED -> BAD;
      case STAGED, PENDING, FROZEN -> WAITING;
      case UNCHANGED, SKIPPED -> PLAIN;
    };
  }

  static AnsiColor of(Status status) {
    return switch (status) {
      case SUCCEEDED -> GOOD;
      case PLANNED, STAGED -> WAITING;
      case INCOMPLETE, OVERTAKEN -> WARNING;
      case FAILED, REFUSED, CHECK_FAILED -> BAD;
    };
  }

  static AnsiColor of(CalendarSign sign) {
    return switch (sign) {
      case DONE -> GOOD;
      case FAILED -> BAD;
      case PENDING, STAGED -> WAITING;
      case MISSING, EXPIRED, DECLINED -> PLAIN;
      default -> WARNING;
    };
  }

  static AnsiColor of(Reason reason) {
    return reason == Reason.FAILED ? BAD : WARNING;
  }
}
