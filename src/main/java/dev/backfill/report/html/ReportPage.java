package dev.backfill.report.html;

import static java.util.Objects.requireNonNullElse;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import com.github.difflib.patch.DeltaType;
import dev.backfill.api.Outcome;
import dev.backfill.api.TableResult;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.BackfillDetails.TableFacts;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.ImpactSummary;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.status.BackfillSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What page.mustache and sections.mustache are filled with. They call its methods by name, and
 * escape the plain text that those return.
 */
final class ReportPage {
  private final BackfillDetails details;
  private final BackfillSummary backfill;
  private final UnaryOperator<String> redact;

  record Fact(String label, String value) {}

  record Check(String table, String name, String verdict, boolean warns) {}

  record Input(String table, String name, String version) {}

  record Logic(String table, String remark, boolean changed, List<Line> lines) {}

  ReportPage(BackfillDetails details, UnaryOperator<String> redact) {
    this.details = details;
    this.backfill = details.backfill();
    this.redact = redact;
  }

  String id() {
    return backfill.id();
  }

  String state() {
    return backfill.state();
  }

  /** The badge's class in the style sheet. */
  String tone() {
    return state().equals("finished") && backfill.failed() == 0 ? "settled" : "open";
  }

  String summary() {
    return clean(ImpactSummary.of(details));
  }

  String reason() {
    return clean(backfill.reason());
  }

  List<String> notes() {
    return details.result().notes().stream().map(this::clean).toList();
  }

  String waived() {
    return Words.list(details.waivedChecks());
  }

  String undoCommand() {
    return clean(details.undoCommand());
  }

  List<TableSection> tables() {
    List<TableSection> sections = new ArrayList<>();
    for (TableResult table : details.result().tables()) {
      sections.add(new TableSection(details.result(), table, factsOf(table), this::clean));
    }
    return sections;
  }

  private @Nullable TableFacts factsOf(TableResult table) {
    return details.tables().stream()
        .filter(facts -> facts.table().equals(table.name()))
        .findFirst()
        .orElse(null);
  }

  List<Input> inputs() {
    List<Input> inputs = new ArrayList<>();
    for (TableFacts table : details.tables()) {
      table
          .inputVersions()
          .forEach((name, version) -> inputs.add(new Input(table.table(), name, clean(version))));
    }
    return inputs;
  }

  /** Whether readers of the tables see these figures. */
  String standing() {
    String standing =
        switch (backfill.state()) {
          case "finished" -> "The figures under \"After\" were written to the tables.";
          case "staged" ->
              details.isPartlyPublished()
                  ? "It is published in part. Until the rest is, some tables show the figures under \"After\", and others those under \"Before\"."
                  : "The tables still show the figures under \"Before\". Publishing replaces them with those under \"After\".";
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

  String withoutUndo() {
    return switch (backfill.state()) {
      case "staged", "queued" ->
          details.isPartlyPublished()
              ? "It cannot be undone: there is no backup of rows that it replaced."
              : "There is nothing to undo, as it has not changed any table.";
      case "undone" -> "It has been undone already.";
      default -> "It cannot be undone: there is no backup of rows that it replaced.";
    };
  }

  List<Fact> facts() {
    List<Fact> facts = new ArrayList<>();
    facts.add(new Fact("Run by", clean(backfill.user())));
    facts.add(new Fact("Started", Words.time(backfill.startedAt())));
    facts.add(new Fact("Took", Words.duration(backfill.took())));
    String selection = backfill.selection();
    facts.add(new Fact("Selection", selection.isEmpty() ? backfill.kind() : clean(selection)));
    details.acts().stream()
        .skip(1)
        .forEach(act -> facts.add(new Fact(Words.label(act), clean(Words.whoAndWhy(act)))));
    return facts;
  }

  List<Check> checks() {
    List<Check> checks = new ArrayList<>();
    for (TableFacts facts : details.tables()) {
      List<TableResult> results =
          details.result().tables().stream()
              .filter(table -> table.name().equals(facts.table()))
              .toList();
      boolean failures = results.stream().anyMatch(table -> table.count(Outcome.FAILED) > 0);
      String verdict =
          backfill.kind().equals("undo")
              ? "Not run on the rows that were put back"
              : results.stream().map(ReportPage::verdict).findFirst().orElse("Not run");
      for (String name : facts.checks()) {
        boolean waived = details.waivedChecks().stream().anyMatch(name::equalsIgnoreCase);
        checks.add(new Check(facts.table(), name, waived ? "Waived" : verdict, waived || failures));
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

  List<Logic> logic() {
    return details.tables().stream().map(this::logicOf).toList();
  }

  private Logic logicOf(TableFacts table) {
    String before = table.logicBefore();
    List<Line> lines =
        diff(redact.apply(requireNonNullElse(before, table.logic())), redact.apply(table.logic()));
    boolean changed = lines.stream().anyMatch(line -> line.added() || line.removed());
    return new Logic(
        table.table(),
        table.logic().isEmpty()
            ? "the query of the rows that were put back is not on record"
            : before == null
                ? "no earlier version is on record"
                : changed ? "changed" : "same text as before",
        changed,
        lines);
  }

  private String clean(@Nullable String text) {
    return text == null ? "" : ControlCharacters.block(redact.apply(text));
  }

  /** A line that is in the old version, the new one, or both. */
  record Line(String text, boolean removed, boolean added) {}

  /** Two versions of a query, compared line by line. */
  static List<Line> diff(String before, String after) {
    List<Line> lines = new ArrayList<>();
    for (AbstractDelta<String> stretch :
        DiffUtils.diff(linesOf(before), linesOf(after), true).getDeltas()) {
      boolean differs = stretch.getType() != DeltaType.EQUAL;
      stretch.getSource().getLines().forEach(text -> lines.add(new Line(text, differs, false)));
      if (differs) {
        stretch.getTarget().getLines().forEach(text -> lines.add(new Line(text, false, true)));
      }
    }
    return lines;
  }

  private static List<String> linesOf(String text) {
    return ControlCharacters.lines(text).stream().map(String::stripTrailing).toList();
  }
}
