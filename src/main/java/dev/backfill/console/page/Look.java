package dev.backfill.console.page;

import dev.backfill.status.Overview;
import java.util.Locale;

/**
 * How a partition's standing is drawn and named, the most urgent first. Its symbol says what its
 * colour does.
 */
enum Look {
  FAILED("✕", "failed"),
  STALE("!", "out of date"),
  UNCHECKED("?", "not checked"),
  PENDING("…", "being worked on"),
  STAGED("◆", "staged"),
  MISSING("–", "not loaded"),
  EXPIRED("∅", "expired"),
  DECLINED("≠", "kept as it was"),
  DONE("✓", "up to date");

  final String symbol;
  final String words;

  Look(String symbol, String words) {
    this.symbol = symbol;
    this.words = words;
  }

  /** What is done on record is known to be up to date only once it {@code isChecked}. */
  static Look of(Overview.Cell cell, boolean isChecked) {
    return cell.standing() == Overview.Standing.DONE && !isChecked
        ? UNCHECKED
        : valueOf(cell.standing().name());
  }

  /** Its class in the style sheet. */
  String kind() {
    return name().toLowerCase(Locale.ROOT);
  }
}
