package dev.backfill.report.text;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.PipelineStatus;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.report.model.CalendarSign;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Words;
import dev.backfill.status.BackfillSummary;
import dev.backfill.status.Overview;
import dev.backfill.status.Overview.Cell;
import dev.backfill.status.Overview.Coverage;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@code status} prints, for the pipeline or for one backfill. */
final class StatusText {
  private static final int RECENT = 10;

  private StatusText() {}

  static void print(TextLines screen, Overview overview) {
    overview.snapshots().forEach(snapshot -> snapshot(screen, snapshot));
    overview.tables().forEach(table -> table(screen, table));
    List<BackfillSummary> queued =
        overview.backfills().stream().filter(StatusText::isQueued).toList();
    List<BackfillSummary> past =
        overview.backfills().stream().filter(backfill -> !isQueued(backfill)).toList();
    if (!queued.isEmpty()) {
      screen.heading("Queued for the next scheduled run");
      for (BackfillSummary request : queued) {
        screen
            .add("  ")
            .add(AnsiColor.WAITING, request.id())
            .line("  " + Words.time(request.startedAt()) + " by " + request.user());
        details(screen, request);
      }
    }
    if (!past.isEmpty()) {
      history(screen, past);
    }
  }

  static void gaps(TextLines screen, Overview overview) {
    List<Coverage> behind =
        overview.tables().stream().filter(table -> !table.gaps().isEmpty()).toList();
    boolean hasExpired =
        overview.tables().stream()
            .flatMap(table -> table.cells().stream())
            .anyMatch(cell -> cell.standing() == Overview.Standing.EXPIRED);
    screen.line(
        behind.isEmpty() ? AnsiColor.GOOD : AnsiColor.BAD,
        behind.isEmpty()
            ? "Every closed partition is up to date"
                + (hasExpired ? ", or past its retention" : "")
                + (overview.tables().stream().anyMatch(table -> !keptFrozen(table).isEmpty())
                    ? ", or frozen."
                    : ".")
            : "Not up to date: "
                + Words.share(behind.size(), overview.tables().size(), "table")
                + ".");
    for (Coverage table : overview.tables()) {
      Map<CalendarSign, List<Cell>> frozen = keptFrozen(table);
      if (!table.gaps().isEmpty() || !frozen.isEmpty()) {
        screen.heading(table.table());
        RangeList kinds = new RangeList();
        table.gaps().forEach((why, gap) -> kinds.add(AnsiColor.of(why), why.label(), gap));
        frozen.forEach(
            (sign, cells) ->
                kinds.add(
                    AnsiColor.of(sign),
                    sign == CalendarSign.STAGED
                        ? "frozen, change waits"
                        : "frozen, change declined",
                    cells.stream().map(Cell::partition).toList(),
                    backfillsOf(sign, cells)));
        kinds.print(screen);
      }
    }
  }

  /** The frozen partitions that are no gap, though they would change. */
  private static Map<CalendarSign, List<Cell>> keptFrozen(Coverage table) {
    Set<Partition> gaps = table.gaps().values().stream().flatMap(List::stream).collect(toSet());
    return table.cells().stream()
        .filter(
            cell ->
                cell.frozen()
                    && !gaps.contains(cell.partition())
                    && (cell.standing() == Overview.Standing.STAGED
                        || cell.standing() == Overview.Standing.DECLINED))
        .collect(Collectors.groupingBy(CalendarSign::of, TreeMap::new, Collectors.toList()));
  }

  private static void snapshot(TextLines screen, PipelineStatus.Snapshot snapshot) {
    screen.gap();
    Instant last = snapshot.lastCapture();
    screen
        .add(AnsiColor.STRONG, snapshot.name())
        .line(
            last == null
                ? ": a snapshot, never captured"
                : ": a snapshot of " + Words.count(snapshot.rows(), "row"));
    if (snapshot.description() != null) {
      screen.prose(AnsiColor.QUIET, "  ", snapshot.description());
    }
    if (last != null) {
      screen.prose(
          "  ", Words.count(snapshot.captures(), "capture") + ", the last at " + Words.time(last));
    }
  }

  private static boolean isQueued(BackfillSummary backfill) {
    return backfill.state().equals("queued");
  }

  private static boolean isOpen(BackfillSummary backfill) {
    return backfill.state().equals("unfinished") || backfill.state().equals("staged");
  }

  private static void table(TextLines screen, Coverage table) {
    screen.gap();
    Partition last = table.lastProcessed();
    screen
        .add(AnsiColor.STRONG, table.table())
        .line(
            last == null
                ? ": nothing processed yet"
                : last.isWhole() ? ": a whole table" : ": last processed " + last.id());
    if (table.description() != null) {
      screen.prose(AnsiColor.QUIET, "  ", table.description());
    }
    if (table.cells().isEmpty()) {
      return;
    }
    if (table.grain() != Grain.NONE) {
      CalendarText.print(screen, table);
      screen.gap();
    }
    Map<CalendarSign, List<Cell>> byMark =
        new TreeMap<>(Comparator.<CalendarSign>naturalOrder().reversed());
    Map<Partition, String> errors = new LinkedHashMap<>();
    for (Cell cell : table.cells()) {
      byMark.computeIfAbsent(CalendarSign.of(cell), mark -> new ArrayList<>()).add(cell);
      String error = cell.error();
      if (error != null) {
        errors.put(cell.partition(), error);
      }
    }
    RangeList legend = new RangeList();
    for (Map.Entry<CalendarSign, List<Cell>> kind : byMark.entrySet()) {
      CalendarSign mark = kind.getKey();
      List<Partition> partitions = kind.getValue().stream().map(Cell::partition).toList();
      String label = mark.sign() + " " + mark.meaning();
      legend.add(AnsiColor.of(mark), label, partitions, backfillsOf(mark, kind.getValue()));
    }
    legend.add(
        AnsiColor.PLAIN,
        "  frozen",
        table.cells().stream().filter(Cell::frozen).map(Cell::partition).toList());
    legend.print(screen);
    screen.failures(FailureGroup.grouped(errors));
  }

  /** The backfills to resume, publish or cancel. */
  private static String backfillsOf(CalendarSign mark, List<Cell> cells) {
    if (mark != CalendarSign.FAILED
        && mark != CalendarSign.STAGED
        && mark != CalendarSign.DECLINED
        && mark != CalendarSign.PENDING) {
      return "";
    }
    List<String> ids =
        cells.stream().flatMap(cell -> Stream.ofNullable(cell.backfillId())).distinct().toList();
    return ids.size() > 3 ? Words.count(ids.size(), "backfill") : String.join(", ", ids);
  }

  private static void history(TextLines screen, List<BackfillSummary> past) {
    // Nightly runs must not push a correction, or anything that still waits, off the screen.
    List<BackfillSummary> recent =
        Stream.concat(
                past.stream()
                    .filter(backfill -> !backfill.kind().equals("scheduled"))
                    .limit(RECENT),
                past.stream()
                    .filter(backfill -> backfill.kind().equals("scheduled"))
                    .limit(RECENT / 3))
            .toList();
    List<BackfillSummary> shown =
        past.stream()
            .filter(
                backfill ->
                    recent.contains(backfill)
                        || (isOpen(backfill) && !backfill.kind().equals("scheduled")))
            .toList();
    screen.gap();
    screen.add(AnsiColor.STRONG, "Backfills").line(", newest first");
    for (BackfillSummary backfill : shown) {
      screen
          .add("  ")
          .add(AnsiColor.STRONG, backfill.id())
          .add("  ")
          .add(colour(backfill), backfill.state())
          .line(", " + size(backfill));
      screen.prose("    ", whoAndWhen(backfill));
      details(screen, backfill);
    }
    if (shown.size() < past.size()) {
      screen.line(
          "  and " + Words.number(past.size() - shown.size()) + " more; --json has every one.");
    }
  }

  private static AnsiColor colour(BackfillSummary backfill) {
    return backfill.failed() > 0
        ? AnsiColor.BAD
        : isOpen(backfill)
            ? AnsiColor.WAITING
            : backfill.state().equals("finished") ? AnsiColor.GOOD : AnsiColor.PLAIN;
  }

  private static String size(BackfillSummary backfill) {
    return Words.count(backfill.partitions(), "partition")
        + " in "
        + Words.duration(backfill.took())
        + (backfill.failed() > 0 ? ", " + Words.number(backfill.failed()) + " failed" : "");
  }

  private static String whoAndWhen(BackfillSummary backfill) {
    return Words.time(backfill.startedAt())
        + " by "
        + backfill.user()
        + (backfill.kind().equals("manual") ? "" : " (" + backfill.kind() + ")");
  }

  private static void details(TextLines screen, BackfillSummary backfill) {
    if (!backfill.selection().isEmpty()) {
      screen.prose(AnsiColor.QUIET, "    ", backfill.selection());
    }
    String reason = backfill.reason();
    if (reason != null) {
      screen.prose("    Reason: ", reason);
    }
  }

  static void print(TextLines screen, BackfillDetails details) {
    BackfillSummary backfill = details.backfill();
    screen
        .add(AnsiColor.STRONG, "Backfill " + backfill.id())
        .add(": ")
        .add(colour(backfill), backfill.state())
        .line(isQueued(backfill) ? "" : ", " + size(backfill));
    fact(screen, isQueued(backfill) ? "Queued" : "Started", whoAndWhen(backfill));
    fact(screen, "Selection", backfill.selection());
    fact(screen, "Reason", backfill.reason());
    details.acts().stream()
        .skip(1)
        .forEach(act -> fact(screen, Words.label(act), Words.whoAndWhy(act)));
    fact(screen, "Waived", String.join(", ", details.waivedChecks()));
    for (BackfillDetails.TableFacts table : details.tables()) {
      if (!table.checks().isEmpty()) {
        fact(screen, "Checks", table.table() + ": " + String.join(", ", table.checks()));
      }
    }
    for (BackfillDetails.TableFacts table : details.tables()) {
      table
          .inputVersions()
          .forEach(
              (input, version) ->
                  fact(screen, "Input", input + " for " + table.table() + ": " + version));
    }
    if (details.next() != null) {
      String otherwise =
          backfill.state().equals("staged")
              ? "or `cancel " + backfill.id() + "`"
              : "unless it is still running";
      fact(screen, "Next", "`" + details.next() + "`, " + otherwise);
    }
    fact(screen, "To undo", details.undoCommand());
    ResultText.tables(screen, details.result());
    ImpactText.print(screen, details.result());
    screen.notes(details.result().notes());
  }

  private static void fact(TextLines screen, String label, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      screen.prose(AnsiColor.QUIET, String.format(Locale.ROOT, "  %-11s", label), value);
    }
  }
}
