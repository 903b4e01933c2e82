package dev.backfill.diff;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Explanation;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.status.BackfillSummary;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** What a past or staged backfill did, from the progress table. */
public final class PastBackfill {
  private final ProgressTable progress;
  private final BackfillRecord backfill;
  private final Explainer explainer;
  private final Pipeline pipeline;
  private final Map<String, Map<String, Entry>> entries = new LinkedHashMap<>();

  public PastBackfill(
      ProgressTable progress, Explainer explainer, Pipeline pipeline, BackfillRecord backfill) {
    this.explainer = explainer;
    this.pipeline = pipeline;
    this.progress = progress;
    this.backfill = backfill;
    backfill
        .tables()
        .keySet()
        .forEach(
            table -> entries.put(table, new TreeMap<>(Comparator.comparing(Partition::sortKeyOf))));
    for (Entry entry : progress.entriesOf(backfill.id())) {
      entries
          .getOrDefault(entry.table(), new HashMap<>())
          .merge(entry.partition(), entry, PastBackfill::toShow);
    }
    entries.values().removeIf(Map::isEmpty);
  }

  /** The later entry, unless it would hide rows that the backfill has written. */
  private static Entry toShow(Entry earlier, Entry later) {
    if (earlier.evidence() == null) {
      return later;
    }
    return switch (later.kind()) {
      case PENDING, SKIPPED, EXPIRED -> earlier;
      case FAILED, STAGE_FAILED ->
          earlier.kind() == Entry.Kind.STAGED ? later : earlier.followedBy(later.error());
      default -> later;
    };
  }

  public BackfillDetails details(
      boolean hasBackups, DiffRequest wanted, UnaryOperator<String> guide) {
    String environment = pipeline.environment();
    // Without it, the command would act on a backfill of the same id in production.
    String where = environment == null ? "" : " --env " + environment;
    List<TableResult> tables =
        entries.keySet().stream().map(table -> result(table, false)).toList();
    Status status =
        switch (backfill.state()) {
          case FINISHED, UNDONE -> Status.SUCCEEDED;
          case STAGED -> Status.STAGED;
          default ->
              tables.stream().anyMatch(table -> table.count(Outcome.FAILED) > 0)
                      || !failedAfterWriting().isEmpty()
                  ? Status.FAILED
                  : Status.INCOMPLETE;
        };
    boolean undoable = backfill.state() != BackfillRecord.State.UNDONE && hasBackups;
    return new BackfillDetails(
        BackfillSummary.of(backfill, progress.runStats()),
        explainer.explain(
            new Result(backfill.id(), status, tables, notes()), backfill, this::range, wanted),
        entries.keySet().stream().map(this::facts).toList(),
        backfill.request().acceptedChecks(),
        undoable ? "undo " + backfill.id() + where : null,
        backfill.acts(),
        backfill.isOpen()
            ? Lifecycle.next(backfill).map(next -> guide.apply(next) + where).orElse(null)
            : null);
  }

  public Result diff(DiffRequest wanted) {
    List<String> named = wanted.options().tables();
    for (String table : named) {
      if (!entries.containsKey(table)) {
        throw BackfillException.refused(
            "Cannot show the table '" + table + "'.",
            backfill.id() + " computed no partition of it.",
            entries.isEmpty()
                ? "leave out --table."
                : "pass --table with one of: " + String.join(", ", entries.keySet()) + ".");
      }
    }
    List<TableResult> tables =
        entries.keySet().stream()
            .filter(table -> named.isEmpty() || named.contains(table))
            .map(table -> result(table, true))
            .toList();
    if (wanted.options().rows() != null && tables.size() != 1) {
      throw DiffRequest.needsOneTable(entries.keySet());
    }
    return explainer.explain(
        new Result(backfill.id(), Status.PLANNED, tables, notes()), backfill, this::range, wanted);
  }

  private List<String> notes() {
    return Stream.concat(failedAfterWriting().stream(), flagsNote().stream()).toList();
  }

  private List<String> failedAfterWriting() {
    List<String> notes = new ArrayList<>();
    for (String table : entries.keySet()) {
      List<Entry> failed =
          entriesOf(table).stream()
              .filter(entry -> entry.evidence() != null && entry.error() != null)
              .toList();
      if (!failed.isEmpty()) {
        notes.add(
            "%s: a later attempt failed for %s%s; the figures are of what was written before. %s"
                .formatted(
                    table,
                    failed.get(0).partition(),
                    failed.size() > 1 ? " and " + (failed.size() - 1) + " more" : "",
                    failed.get(0).error()));
      }
    }
    return notes;
  }

  /** They can change the numbers, or lift a rule, while the SQL's text stays the same. */
  private List<String> flagsNote() {
    List<String> flags = backfill.setup().overrides();
    return flags.isEmpty()
        ? List.of()
        : List.of(
            flags.stream()
                .map(
                    flag ->
                        "--set " + StringUtils.abbreviate(StringUtils.normalizeSpace(flag), 200))
                .collect(joining(" ", "It was given ", "")));
  }

  /** Its own entries and, for what it skipped, the records of that time. */
  private Map<Partition, Evidence> range(TableResult table) {
    Map<String, Entry> own = requireNonNull(entries.get(table.name()));
    Map<String, Map<String, Evidence>> standing = new HashMap<>();
    return RangeEvidence.of(
        backfill,
        table,
        pipeline.zone(),
        partition ->
            Optional.ofNullable(own.get(partition.id()))
                .map(Entry::evidence)
                .or(
                    () ->
                        Optional.ofNullable(
                                standing
                                    .computeIfAbsent(
                                        table.name(),
                                        name -> progress.standingAfter(backfill.id(), name))
                                    .get(partition.id()))
                            .map(RangeEvidence::kept)));
  }

  private TableResult result(String table, boolean isDiff) {
    BackfillRecord.TableLogic logic = logicOf(table);
    return new TableResult(
        table,
        logic.grain().label(),
        logic.evaluation(),
        entriesOf(table).stream()
            .map(
                entry -> {
                  Outcome outcome =
                      switch (entry.kind()) {
                        case PENDING -> Outcome.PENDING;
                        case SKIPPED, WITHHELD, CAPTURED -> Outcome.SKIPPED;
                        case FAILED, STAGE_FAILED -> Outcome.FAILED;
                        case STAGED -> Outcome.STAGED;
                        case EXPIRED, STAGE_EXPIRED -> Outcome.EXPIRED;
                        case SUCCESS, CONFIRMED, UNDONE -> entry.requireEvidence().outcome();
                      };
                  Evidence evidence = entry.evidence();
                  return new PartitionResult(
                      entry.partition(),
                      outcome,
                      entry.reason(),
                      evidence == null ? null : evidence.impact(),
                      isDiff && evidence != null && evidence.outcome() == Outcome.UNCHANGED
                          ? RowChanges.NONE
                          : null,
                      outcome == Outcome.FAILED ? entry.error() : null);
                })
            .toList(),
        Explanation.NONE);
  }

  private BackfillDetails.TableFacts facts(String table) {
    Map<String, Set<String>> versions = new TreeMap<>();
    List<Entry> computed =
        entriesOf(table).stream().filter(entry -> entry.evidence() != null).toList();
    computed.forEach(
        entry ->
            entry
                .requireEvidence()
                .inputs()
                .forEach(
                    (input, mark) ->
                        versions
                            .computeIfAbsent(input, name -> new LinkedHashSet<>())
                            .add(mark.version())));
    Map<String, String> inWords = new TreeMap<>();
    versions.forEach(
        (input, all) ->
            inWords.put(
                input,
                all.stream().limit(3).collect(joining(", "))
                    + (all.size() > 3 ? " and later" : "")));
    // An undo's rows have the logic of those that it puts back.
    String logic =
        computed.stream()
            .map(entry -> entry.requireEvidence().logic())
            .filter(one -> backfill.undoes() != null)
            .findFirst()
            .orElse(logicOf(table).fingerprint());
    String text =
        backfill.undoes() == null ? logicOf(table).text() : textOf(table, logic).orElse("");
    List<String> replaced =
        computed.stream()
            .filter(entry -> entry.requireEvidence().replaced().rows() > 0)
            .map(Entry::partition)
            .toList();
    Map<String, Evidence> standing =
        replaced.isEmpty() ? Map.of() : progress.standingBefore(backfill.id(), table);
    List<String> earlier =
        replaced.stream()
            .flatMap(partition -> Stream.ofNullable(standing.get(partition)))
            .map(Evidence::logic)
            .distinct()
            .toList();
    String before =
        earlier.stream()
            .filter(other -> !other.equals(logic))
            .findFirst()
            .map(other -> textOf(table, other))
            .orElseGet(() -> earlier.stream().findAny().map(same -> text))
            .orElse(null);
    return new BackfillDetails.TableFacts(
        table,
        logicOf(table).upstream(),
        logicOf(table).checks(),
        inWords,
        before,
        text,
        Optional.ofNullable(pipeline.tables().get(table)).map(TableSpec::description).orElse(null));
  }

  private Optional<String> textOf(String table, String fingerprint) {
    return progress.ledger().logic(table, fingerprint).map(BackfillRecord.TableLogic::text);
  }

  private Collection<Entry> entriesOf(String table) {
    return requireNonNull(entries.get(table)).values();
  }

  private BackfillRecord.TableLogic logicOf(String table) {
    return requireNonNull(backfill.tables().get(table));
  }
}
