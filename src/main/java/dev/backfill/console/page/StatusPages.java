package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.config.Approval;
import dev.backfill.config.Logic;
import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.console.server.QueryCache.Renewal;
import dev.backfill.console.server.Rejection;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.model.Words;
import dev.backfill.status.Overview;
import dev.backfill.status.Survey;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The overview, and the page of each table, view, snapshot and source. They show the last check of
 * the inputs with its time, and before there is one, what is on record.
 */
final class StatusPages {
  private static final int MOST_WAITING = 20;
  private static final int MOST_FAILURES = 5;
  private static final Check NONE = Check.of(new Survey(Map.of(), Map.of(), Map.of(), Map.of()));

  private final PageContext context;
  private final Pipeline pipeline;
  private final Answer<Check> check;
  private final Survey survey;
  private final Map<String, Overview.Coverage> onRecord;

  /**
   * @param look its class in the style sheet
   * @param table present for a table
   */
  record Node(
      ProjectGraph.Row row,
      String kind,
      String look,
      String remark,
      boolean isBroken,
      @Nullable TableState table) {}

  /** The states are made off the page's thread, since years of hours take a while. */
  private record Check(Survey survey, Map<String, TableState> states) {
    static Check of(Survey survey) {
      return new Check(
          survey,
          survey.tables().values().stream()
              .collect(toMap(Overview.Coverage::table, table -> new TableState(table, true))));
    }
  }

  StatusPages(PageContext context) {
    this.context = context;
    this.pipeline = context.pipeline();
    this.check =
        context.ask(
            List.of("status"),
            context.records().sequence(),
            context.visit().isPoll() ? Renewal.IF_OLD : Renewal.IF_SHOWN,
            Check.class,
            (service, caller) -> Check.of(service.survey(caller)));
    this.survey = requireNonNullElse(check.value(), NONE).survey;
    this.onRecord =
        context.records().overview().tables().stream()
            .collect(toMap(Overview.Coverage::table, table -> table));
  }

  private View checked(View view) {
    Instant at = check.at();
    return view.live(check.isPending() ? 1 : 3)
        .put("error", check.error())
        .put("isChecking", check.isPending())
        .put(
            "looked",
            at == null
                ? "Checking the inputs for changes."
                : (check.error() == null
                        ? "The inputs were checked at "
                        : "The inputs could not be checked at ")
                    + Words.second(at)
                    + (check.isPending() ? ". Checking again." : "."));
  }

  private TableState stateOf(String table) {
    TableState found = requireNonNullElse(check.value(), NONE).states.get(table);
    return found != null ? found : new TableState(requireNonNull(onRecord.get(table)), false);
  }

  /** Without a check, as far as the records tell. */
  private Map<String, Set<String>> reads() {
    Map<String, Set<String>> reads = new HashMap<>(survey.reads());
    onRecord.forEach(
        (name, table) ->
            reads.computeIfAbsent(
                name,
                key -> table.inputs().stream().map(TablePlan.InputPlan::name).collect(toSet())));
    return reads;
  }

  /** What waits for someone, and the project as a graph. */
  View overview() {
    List<BackfillLine> waiting =
        BackfillLine.in(context.records())
            .filter(backfill -> backfill.record().awaitsRun())
            .map(BackfillLine::of)
            .toList();
    List<String> names =
        Stream.of(pipeline.tables(), pipeline.snapshots(), pipeline.views(), pipeline.sources())
            .flatMap(all -> all.keySet().stream())
            .toList();
    List<Node> nodes = ProjectGraph.of(names, reads()).stream().map(this::node).toList();
    Map<Look, Integer> byLook = new EnumMap<>(Look.class);
    nodes.stream()
        .flatMap(node -> Stream.ofNullable(node.table))
        .forEach(table -> byLook.merge(table.worst(), 1, Integer::sum));
    return checked(new View("overview", "Overview", "status"))
        .put("waiting", waiting.stream().limit(MOST_WAITING).toList())
        .put("moreWaiting", waiting.size() > MOST_WAITING)
        .put(
            "counts",
            byLook.entrySet().stream()
                .map(
                    one ->
                        new TableState.Count(
                            one.getKey().kind(),
                            one.getKey().symbol,
                            Words.count(one.getValue(), "table")
                                + (one.getKey() == Look.DONE || one.getKey() == Look.UNCHECKED
                                    ? " "
                                    : " with partitions ")
                                + one.getKey().words))
                .toList())
        .put("nodes", nodes);
  }

  private Node node(ProjectGraph.Row row) {
    String name = row.name();
    String problem = survey.problems().get(name);
    TableState table = pipeline.tables().containsKey(name) ? stateOf(name) : null;
    String remark =
        problem != null
            ? problem.lines().findFirst().orElse("")
            : table != null
                ? table.findings().stream()
                    .findFirst()
                    .filter(first -> first.kind().equals(Look.STALE.kind()))
                    .map(TableState.Finding::sentence)
                    .orElse("")
                : captures(name);
    return new Node(
        row,
        kindOf(name),
        table != null ? table.worst().kind() : problem != null ? Look.FAILED.kind() : "plain",
        remark,
        problem != null,
        table);
  }

  private String captures(String name) {
    return context.records().overview().snapshots().stream()
        .filter(snapshot -> snapshot.name().equals(name))
        .findFirst()
        .map(
            snapshot ->
                snapshot.lastCapture() == null
                    ? pipeline.environment() == null ? "Never captured." : "Read from production."
                    : "%s, last captured %s."
                        .formatted(
                            Words.count(snapshot.rows(), "row"),
                            Words.time(requireNonNull(snapshot.lastCapture()))))
        .orElse("");
  }

  private String kindOf(String name) {
    TableSpec table = pipeline.tables().get(name);
    return table != null
        ? table.isWhole() ? "whole table" : "table by " + table.grain().label()
        : pipeline.snapshots().containsKey(name)
            ? "snapshot"
            : pipeline.views().containsKey(name) ? "view" : "source";
  }

  /** For a table, its calendar and why partitions are out of date; for all, the definition. */
  View table(String name) {
    TableSpec spec = pipeline.tables().getOrDefault(name, pipeline.snapshots().get(name));
    Logic logic = spec == null ? pipeline.views().get(name) : spec.logic();
    SourceSpec source = pipeline.sources().get(name);
    if (logic == null && source == null) {
      throw Rejection.notFound("table " + name);
    }
    Map<String, Set<String>> reads = reads();
    View view =
        checked(new View("table", name, spec == null ? "status" : "status --table " + name))
            .put("kind", kindOf(name))
            .put("unchecked", survey.problems().get(name))
            .put("description", spec == null ? null : spec.description())
            .put("captures", captures(name))
            .put(
                "location",
                spec != null
                    ? spec.location().toString()
                    : source != null ? source.location().toString() : null)
            .put(
                "sql",
                logic == null
                    ? null
                    : logic.sql() == null
                        ? "class " + logic.className()
                        : requireNonNull(logic.sql()).stripIndent().strip())
            .put("reads", new TreeSet<>(reads.getOrDefault(name, Set.of())).stream().toList())
            .put(
                "readers",
                reads.entrySet().stream()
                    .filter(one -> one.getValue().contains(name))
                    .map(Map.Entry::getKey)
                    .sorted()
                    .toList());
    return spec == null || !pipeline.tables().containsKey(name) ? view : withHistory(view, spec);
  }

  private View withHistory(View view, TableSpec spec) {
    TableState state = stateOf(spec.name());
    Overview.Coverage table = state.table();
    List<TableState.Finding> findings = state.findings();
    Survey.QueryTexts change = survey.changes().get(spec.name());
    Partition last = table.lastProcessed();
    return view.put("table", state)
        .put("lastProcessed", last == null ? "Never run" : last.isWhole() ? "Built" : last.id())
        .put("rolling", rolling(spec))
        .put("approval", approval(spec.approval()))
        .put("inputs", table.inputs().stream().filter(input -> !input.window().isEmpty()).toList())
        .put("calendar", table.cells().isEmpty() ? null : CalendarGrid.of(state, context.visit()))
        .put("chosen", context.params().orNull("start"))
        .put("findings", findings)
        .put(
            "queryDiff",
            change == null
                    || change.before().equals(change.now())
                    || findings.stream().noneMatch(TableState.Finding::showsQuery)
                ? null
                : new HtmlReport(pipeline::redact).queryDiff(change.before(), change.now()))
        .put(
            "failures",
            table.cells().stream()
                .filter(cell -> cell.error() != null)
                .limit(MOST_FAILURES)
                .toList());
  }

  private static String rolling(TableSpec spec) {
    if (spec.isWhole()) {
      return "Whenever it is stale";
    }
    return switch (spec.rolling()) {
      case TableSpec.ROLLING_ALL -> "Every partition whose input changed";
      case TableSpec.LATE_ROWS -> "Late rows of the last " + TableSpec.LATE_DAYS + " days";
      case 0 -> "None";
      default -> "The last " + spec.grain().count(spec.rolling());
    };
  }

  private static String approval(Approval approval) {
    String approvers = String.join(" or ", approval.approvers());
    return !approval.required()
        ? "Not required"
        : "By " + (approvers.isEmpty() ? "any other user" : approvers);
  }
}
