package dev.backfill.report.json;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Labelled;
import dev.backfill.api.Measure;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.PipelineStatus;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Segment;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.api.TestResult;
import dev.backfill.api.TestResults;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.ShownRows;
import dev.backfill.ledger.Act;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.model.Movement;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.TableImpact;
import dev.backfill.run.Completion;
import dev.backfill.status.BackfillSummary;
import dev.backfill.status.Overview;
import dev.backfill.status.Overview.Cell;
import dev.backfill.status.Overview.Coverage;
import dev.backfill.status.Overview.Standing;
import dev.backfill.status.Preview;
import dev.backfill.time.Partition;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Each command's answer as one JSON document on one line, in ASCII. A field that has no value is
 * left out.
 */
public final class JsonReport {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build();

  /** An object's fields, in the order given. */
  private static final class Fields {
    private final Map<String, Object> values = new LinkedHashMap<>();

    Fields put(String name, @Nullable Object value) {
      if (value != null) {
        values.put(name, value instanceof Labelled constant ? constant.label() : value);
      }
      return this;
    }

    /** Made one at a time as they are written, since a table may have a great many partitions. */
    <T> Fields putEach(String name, Collection<T> items, Function<T, Fields> describe) {
      return put(name, items.stream().map(describe).iterator());
    }

    @JsonValue
    Map<String, Object> values() {
      return values;
    }
  }

  private final UnaryOperator<String> redact;

  public JsonReport(UnaryOperator<String> redact) {
    this.redact = redact;
  }

  /** Of a diff or a verification. */
  public String result(Result result) {
    return write(document(result, result.tables(), this::table));
  }

  /** Of a run, a publish or an undo, with the commands that take up what is left. */
  public String result(Completion done) {
    Result result = done.result();
    return write(
        document(result, result.tables(), this::table).put("next", unlessEmpty(done.next())));
  }

  /** The result document with all work pending, and what else the plan knows. */
  public String plan(Preview preview) {
    Fields document =
        document(preview.plan().asResult(), preview.plan().tables(), this::plannedTable);
    Preview.Estimate estimate = preview.estimate();
    if (estimate != null) {
      document.put(
          "estimate",
          new Fields().put("seconds", seconds(estimate.time())).put("basis", estimate.basis()));
    }
    return write(document);
  }

  public String status(Overview overview) {
    return status(overview, null);
  }

  /** {@code verdict} is that of {@code --check}. */
  public String status(Overview overview, @Nullable Status verdict) {
    return write(
        new Fields()
            .put("status", verdict)
            .putEach("tables", overview.tables(), this::coverage)
            .put(
                "snapshots",
                overview.snapshots().isEmpty()
                    ? null
                    : overview.snapshots().stream().map(this::snapshot).toList())
            .putEach("backfills", overview.backfills(), this::summary));
  }

  /** The result document, with who ran it, why and on what. */
  public String backfill(BackfillDetails details) {
    Result result = details.result();
    return write(
        document(result, result.tables(), table -> recordedTable(table, details))
            .put("backfill", summary(details.backfill()))
            .putEach("acts", details.acts(), this::act)
            .put("waived_checks", details.waivedChecks())
            .put("undo_command", redacted(details.undoCommand())));
  }

  private Fields recordedTable(TableResult table, BackfillDetails details) {
    Fields fields = table(table);
    for (BackfillDetails.TableFacts facts : details.tables()) {
      if (facts.table().equals(table.name())) {
        fields
            .put("upstream", facts.upstream())
            .put("checks", facts.checks())
            .putEach("inputs", facts.inputVersions().entrySet(), this::inputVersion)
            .put("logic_before", redacted(facts.logicBefore()))
            .put("logic", redacted(facts.logic()));
      }
    }
    return fields;
  }

  private Fields inputVersion(Map.Entry<String, String> input) {
    return new Fields().put("name", input.getKey()).put("version", redacted(input.getValue()));
  }

  private Fields act(Act act) {
    return new Fields()
        .put("act", act.kind())
        .put("user", act.user())
        .put("at", act.at().toString())
        .put("reason", redacted(act.reason()))
        .put("waived", act.waived());
  }

  public String tests(TestResults results) {
    return write(
        new Fields().put("status", results.status()).putEach("tests", results.tests(), this::test));
  }

  private Fields test(TestResult test) {
    return new Fields()
        .put("name", test.name())
        .put("table", test.table())
        .put("passed", test.passed())
        .put("missing", test.missing().stream().map(redact).toList())
        .put("extra", test.extra().stream().map(redact).toList())
        .put("error", redacted(test.error()))
        .put("notes", test.notes().isEmpty() ? null : test.notes());
  }

  public String rows(ShownRows shown) {
    Result result = shown.result();
    return write(document(result, result.tables(), table -> shownTable(table, shown)));
  }

  private Fields shownTable(TableResult table, ShownRows shown) {
    Fields fields =
        new Fields()
            .put("name", table.name())
            .putEach("partitions", table.partitions(), one -> partition(one, List.of()));
    for (ShownRows.Table rows : shown.tables()) {
      if (rows.name().equals(table.name())) {
        fields
            .put("total_rows", rows.total())
            .putEach("rows", rows.rows(), cells -> row(rows.columns(), rows.numeric(), cells));
      }
    }
    return fields;
  }

  private Fields row(List<String> columns, Set<String> numeric, List<@Nullable String> cells) {
    Fields row = new Fields();
    for (int i = 0; i < columns.size(); i++) {
      String cell = cells.get(i);
      row.put(
          columns.get(i),
          cell == null
              ? NullNode.instance
              : numeric.contains(columns.get(i)) && cell.matches("-?\\d.*")
                  ? new BigDecimal(cell)
                  : redact.apply(cell));
    }
    return row;
  }

  public String queued(String id) {
    return write(new Fields().put("id", id).put("status", "queued"));
  }

  public String sentences(List<String> sentences) {
    return write(
        new Fields()
            .put("status", Status.SUCCEEDED)
            .put("notes", sentences.stream().map(redact).toList()));
  }

  public String error(Status status, String message) {
    return write(new Fields().put("status", status).put("error", redacted(message)));
  }

  private <T> Fields document(Result result, List<T> tables, Function<T, Fields> describe) {
    return new Fields()
        .put("id", result.id())
        .put("status", result.status())
        .putEach("tables", tables, describe)
        .put("notes", unlessEmpty(result.notes()));
  }

  private Fields table(TableResult table) {
    return table(table, partition -> partition(partition, table.explanation().measures()));
  }

  private Fields table(TableResult table, Function<PartitionResult, Fields> describe) {
    Fields fields =
        new Fields()
            .put("name", table.name())
            .put("evaluation", table.evaluation())
            .put("grain", table.grain())
            .putEach("partitions", table.partitions(), describe);
    TableImpact impact = new TableImpact(table);
    if (impact.isComputed()) {
      Fields measures = measures(impact.declared(), impact.total());
      fields.put("impact", impact(table.with(Explanation.NONE).total()).put("measures", measures));
    }
    List<TableImpact.Part> parts = impact.parts();
    if (!parts.isEmpty()) {
      fields.put(
          "range",
          new Fields()
              .put("first", parts.get(0).label())
              .put("last", parts.get(parts.size() - 1).label())
              .put("partitions", parts.size())
              .put("rows", movement(Measure.ROWS, impact.total()))
              .put("measures", measures(impact.declared(), impact.total())));
    }
    List<Segment> segments = table.explanation().segments();
    return segments.isEmpty()
        ? fields
        : fields.putEach("segments", segments, segment -> segment(segment, impact.declared()));
  }

  private Fields segment(Segment segment, List<Measure> measures) {
    Object value = requireNonNullElse(redacted(segment.value()), NullNode.instance);
    Impact impact = segment.impact();
    return new Fields()
        .put("column", segment.column())
        .put("value", segment.other() ? null : value)
        .put("other", segment.other() ? true : null)
        .put("impact", impact(impact).put("measures", measures(measures, impact)));
  }

  private static Fields measures(List<Measure> measures, Impact impact) {
    Fields fields = new Fields();
    measures.forEach(measure -> fields.put(measure.name(), movement(measure, impact)));
    return fields;
  }

  private Fields plannedTable(TablePlan table) {
    Set<String> conditional =
        table.work().stream()
            .filter(TablePlan.Work::ifUpstreamChanges)
            .map(work -> work.partition().id())
            .collect(Collectors.toSet());
    Map<String, String> causes = new HashMap<>();
    table.work().forEach(work -> causes.compute(work.partition().id(), (id, none) -> work.cause()));
    return table(
            table.resultWith(Map.of()),
            partition ->
                partition(partition, List.of())
                    .put("cause", redacted(causes.get(partition.partition())))
                    .put(
                        "if_upstream_changes",
                        conditional.contains(partition.partition()) ? true : null))
        .put("obstacle", redacted(table.obstacle()))
        .putEach(
            "inputs",
            table.inputs(),
            input ->
                new Fields()
                    .put("name", input.name())
                    .put("kind", input.kind())
                    .put("window", input.window())
                    .put("tells_changes", input.tellsChanges()));
  }

  private Fields partition(PartitionResult partition, List<Measure> measures) {
    Fields fields =
        new Fields()
            .put("partition", partition.partition())
            .put("outcome", partition.outcome())
            .put("reason", partition.reason());
    Impact impact = partition.impact();
    if (impact != null) {
      Fields moved = measures.isEmpty() ? null : measures(measures, impact);
      fields
          .put("rows", impact.after().rows())
          .put("impact", impact(impact).put("measures", moved));
    }
    return fields
        .put("row_changes", partition.rowChanges())
        .put("error", redacted(partition.error()));
  }

  private static Fields impact(Impact impact) {
    Fields sums = new Fields();
    Stream.of(impact.after(), impact.before())
        .flatMap(totals -> totals.sums().keySet().stream())
        .distinct()
        .forEach(column -> sums.put(column, movement(Measure.sumOf(column), impact)));
    return new Fields().put("rows", movement(Measure.ROWS, impact)).put("sums", sums);
  }

  private static Fields movement(Measure measure, Impact impact) {
    Movement movement = Movement.of(measure, impact);
    boolean isKnown = (movement.before() != null && movement.after() != null) || !measure.isRatio();
    return new Fields()
        .put("old", movement.before())
        .put("new", movement.after())
        .put("change", isKnown ? movement.change() : null);
  }

  private Fields coverage(Coverage table) {
    Map<Standing, Long> tally =
        table.cells().stream()
            .collect(Collectors.groupingBy(Cell::standing, Collectors.counting()));
    Fields counts = new Fields();
    Arrays.stream(Standing.values())
        .forEach(standing -> counts.put(standing.label(), tally.getOrDefault(standing, 0L)));
    Partition last = table.lastProcessed();
    List<Fields> gaps = table.gaps().entrySet().stream().map(JsonReport::gap).toList();
    return new Fields()
        .put("name", table.table())
        .put("grain", table.grain())
        .put("description", redacted(table.description()))
        .put("last_processed", last == null ? null : last.id())
        .put("counts", counts)
        .put("gaps", gaps.isEmpty() ? null : gaps)
        .putEach("partitions", table.cells(), this::cell);
  }

  private Fields snapshot(PipelineStatus.Snapshot snapshot) {
    Instant last = snapshot.lastCapture();
    return new Fields()
        .put("name", snapshot.name())
        .put("description", redacted(snapshot.description()))
        .put("captures", snapshot.captures())
        .put("last_capture", last == null ? null : last.toString())
        .put("rows", snapshot.rows());
  }

  private static Fields gap(Map.Entry<Reason, List<Partition>> gap) {
    return new Fields()
        .put("reason", gap.getKey())
        .put("count", gap.getValue().size())
        .put("partitions", Ranges.fold(gap.getValue()));
  }

  private Fields cell(Cell cell) {
    return new Fields()
        .put("partition", cell.partition().id())
        .put("standing", cell.standing())
        .put("reason", cell.reason())
        .put("cause", redacted(cell.cause()))
        .put("frozen", cell.frozen() ? true : null)
        .put("backfill_id", cell.backfillId())
        .put("error", redacted(cell.error()));
  }

  private Fields summary(BackfillSummary backfill) {
    return new Fields()
        .put("id", backfill.id())
        .put("kind", backfill.kind())
        .put("state", backfill.state())
        .put("user", backfill.user())
        .put("reason", redacted(backfill.reason()))
        .put("selection", redacted(backfill.selection()))
        .put("started_at", backfill.startedAt().toString())
        .put("seconds", seconds(backfill.took()))
        .put("partitions", backfill.partitions())
        .put("failed", backfill.failed());
  }

  private static BigDecimal seconds(Duration time) {
    return BigDecimal.valueOf(time.toMillis(), 3);
  }

  private @Nullable List<String> unlessEmpty(List<String> texts) {
    return texts.isEmpty() ? null : texts.stream().map(redact).toList();
  }

  private @Nullable String redacted(@Nullable String text) {
    return text == null ? null : redact.apply(text);
  }

  private static String write(Fields document) {
    try {
      return MAPPER.writeValueAsString(document) + "\n";
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
