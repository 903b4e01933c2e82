package dev.backfill.report;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Outcome;
import dev.backfill.api.TableResult;
import dev.backfill.history.BackfillDetails;
import dev.backfill.history.BackfillDetails.TableFacts;
import dev.backfill.history.BackfillSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * What the report's template is filled with: plain text throughout, which the template escapes.
 *
 * @param tone a class of the style sheet
 * @param standing whether readers of the tables see these figures
 */
record Page(
    String id,
    String state,
    String tone,
    String gist,
    String standing,
    String reason,
    List<Fact> facts,
    List<String> notes,
    List<TableSection> tables,
    List<Check> checks,
    String waived,
    List<Input> inputs,
    List<Logic> logic,
    String undoCommand,
    String withoutUndo) {
  record Fact(String label, String value) {}

  record Check(String table, String name, String verdict, boolean warns) {}

  record Input(String table, String name, String version) {}

  record Logic(String table, String remark, boolean changed, List<LogicDiff.Line> lines) {}

  static Page of(BackfillDetails details, UnaryOperator<String> redact) {
    UnaryOperator<String> clean =
        text -> String.join("\n", ControlCharacters.lines(redact.apply(text)));
    BackfillSummary backfill = details.backfill();
    List<TableSection> tables =
        details.result().tables().stream()
            .map(
                table ->
                    TableSection.of(
                        details.result(),
                        table,
                        upstream(details, table.name()),
                        description(details, table.name()),
                        clean))
            .toList();
    List<Input> inputs =
        details.tables().stream()
            .flatMap(
                table ->
                    table.inputVersions().entrySet().stream()
                        .map(
                            input ->
                                new Input(
                                    table.table(), input.getKey(), clean.apply(input.getValue()))))
            .toList();
    boolean settled = backfill.state().equals("finished") && backfill.failed() == 0;
    return new Page(
        backfill.id(),
        backfill.state(),
        settled ? "settled" : "open",
        clean.apply(Gist.of(details)),
        standing(backfill),
        clean.apply(requireNonNullElse(backfill.reason(), "")),
        Stream.concat(
                facts(backfill, clean).stream(),
                details.acts().stream()
                    .skip(1)
                    .map(act -> new Fact(Words.label(act), clean.apply(Words.whoAndWhy(act)))))
            .toList(),
        details.result().notes().stream().map(clean).toList(),
        tables,
        checks(details),
        Words.list(details.waivedChecks()),
        inputs,
        details.tables().stream().map(table -> logic(table, redact)).toList(),
        clean.apply(requireNonNullElse(details.undoCommand(), "")),
        withoutUndo(backfill));
  }

  private static String description(BackfillDetails details, String table) {
    return details.tables().stream()
        .filter(facts -> facts.table().equals(table))
        .flatMap(facts -> Stream.ofNullable(facts.description()))
        .collect(joining());
  }

  private static List<String> upstream(BackfillDetails details, String table) {
    return details.tables().stream()
        .filter(facts -> facts.table().equals(table))
        .flatMap(facts -> facts.upstream().stream())
        .filter(name -> !name.equals(table))
        .toList();
  }

  private static String standing(BackfillSummary backfill) {
    String standing =
        switch (backfill.state()) {
          case "finished" -> "The figures under \"After\" were written to the tables.";
          case "staged" ->
              "The tables still show the figures under \"Before\". Publishing replaces them with those under \"After\".";
          case "undone" -> "This backfill was taken back. The page shows what it had changed.";
          case "cancelled" ->
              "This backfill was cancelled. The page shows only what it had computed by then.";
          case "queued" ->
              "This backfill waits for the next scheduled run. Nothing has changed yet.";
          default ->
              "This backfill has not finished. The page shows only what it has computed so far.";
        };
    return standing
        + (backfill.failed() == 0
            ? ""
            : " It failed on "
                + Words.count(backfill.failed(), "partition")
                + ", which no figure here includes.");
  }

  private static String withoutUndo(BackfillSummary backfill) {
    return switch (backfill.state()) {
      case "staged", "queued" -> "There is nothing to undo, as it has not changed any table.";
      case "undone" -> "It has been undone already.";
      default -> "It cannot be undone: there is no backup of rows that it replaced.";
    };
  }

  private static List<Fact> facts(BackfillSummary backfill, UnaryOperator<String> clean) {
    return List.of(
        new Fact("Run by", clean.apply(backfill.user())),
        new Fact("Started", Words.time(backfill.startedAt())),
        new Fact("Took", Words.duration(backfill.took())),
        new Fact(
            "Selection",
            backfill.selection().isEmpty() ? backfill.kind() : clean.apply(backfill.selection())));
  }

  private static List<Check> checks(BackfillDetails details) {
    List<Check> checks = new ArrayList<>();
    for (TableFacts facts : details.tables()) {
      List<TableResult> results =
          details.result().tables().stream()
              .filter(table -> table.name().equals(facts.table()))
              .toList();
      for (String name : facts.checks()) {
        boolean waived = details.waivedChecks().stream().anyMatch(name::equalsIgnoreCase);
        boolean failures = results.stream().anyMatch(table -> table.count(Outcome.FAILED) > 0);
        checks.add(
            new Check(
                facts.table(),
                name,
                waived
                    ? "Waived"
                    : results.stream().map(Page::verdict).findFirst().orElse("Not run"),
                waived || failures));
      }
    }
    return checks;
  }

  // A partition is staged or written only after every check, but which check stopped a failed one
  // is not on record.
  private static String verdict(TableResult table) {
    long passed =
        Stream.of(Outcome.WRITTEN, Outcome.CLEARED, Outcome.STAGED).mapToLong(table::count).sum();
    long failed = table.count(Outcome.FAILED);
    String good =
        passed == 0
            ? "No new rows were accepted"
            : "Passed on " + Words.count(passed, Ranges.unitOf(table));
    return good
        + (failed == 0
            ? ""
            : "; see the " + Words.count(failed, "failed " + Ranges.unitOf(table)) + " above");
  }

  private static Logic logic(TableFacts table, UnaryOperator<String> redact) {
    String before = table.logicBefore();
    List<LogicDiff.Line> lines =
        LogicDiff.between(
            redact.apply(requireNonNullElse(before, table.logic())), redact.apply(table.logic()));
    boolean changed = lines.stream().anyMatch(line -> line.added() || line.removed());
    return new Logic(
        table.table(),
        before == null
            ? "no earlier version is on record"
            : changed ? "changed" : "same text as before",
        changed,
        lines);
  }
}
