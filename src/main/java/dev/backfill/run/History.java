package dev.backfill.run;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.rows.Layout;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Backups;
import dev.backfill.state.ProgressTable;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.Arrays;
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
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** What a past or staged backfill did, from the progress table and the backups. */
final class History {
  private final Workspace workspace;
  private final Header header;
  private final Map<String, Map<String, Entry>> entries = new LinkedHashMap<>();

  History(Workspace workspace, Header header) {
    this.workspace = workspace;
    this.header = header;
    header
        .tables()
        .keySet()
        .forEach(
            table -> entries.put(table, new TreeMap<>(Comparator.comparing(Partition::sortKeyOf))));
    for (Entry entry : workspace.progress().entriesOf(header.id())) {
      // Claiming or skipping a partition again does not take back what the backfill did to it.
      entries
          .getOrDefault(entry.table(), new HashMap<>())
          .merge(
              entry.partition(),
              entry,
              (earlier, later) ->
                  earlier.evidence() != null
                          && (later.kind() == Entry.Kind.PENDING
                              || later.kind() == Entry.Kind.SKIPPED)
                      ? earlier
                      : later);
    }
    entries.values().removeIf(Map::isEmpty);
  }

  static BackfillSummary summary(Header header, Map<String, ProgressTable.Effort> efforts) {
    ProgressTable.Effort effort =
        efforts.getOrDefault(header.id(), new ProgressTable.Effort(0, 0, Duration.ZERO));
    return new BackfillSummary(
        header.id(),
        header.kind().label(),
        header.state().label(),
        header.user(),
        header.request().reason(),
        header.request().selection().asFlags(),
        header.startedAt(),
        effort.took(),
        effort.partitions(),
        effort.failed());
  }

  BackfillDetails dossier() {
    List<TableResult> tables =
        entries.keySet().stream().map(table -> result(table, Map.of())).toList();
    Status status =
        switch (header.state()) {
          case FINISHED, UNDONE -> Status.SUCCEEDED;
          case STAGED -> Status.STAGED;
          default ->
              tables.stream().anyMatch(table -> table.count(Outcome.FAILED) > 0)
                  ? Status.FAILED
                  : Status.INCOMPLETE;
        };
    boolean undoable =
        header.state() != Header.State.UNDONE
            && workspace.store().has(StateFolders.Area.BACKUPS, header.id());
    return new BackfillDetails(
        summary(header, workspace.progress().efforts()),
        new Result(header.id(), status, tables, List.of()),
        entries.keySet().stream().map(this::facts).toList(),
        header.request().acceptedChecks(),
        undoable ? "undo " + header.id() : null);
  }

  Result diff() {
    return new Result(
        header.id(),
        Status.PLANNED,
        entries.keySet().stream().map(table -> result(table, rowChanges(table))).toList(),
        List.of());
  }

  private TableResult result(String table, Map<String, RowChanges> changes) {
    Header.TableLogic logic = logicOf(table);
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
                        case SKIPPED -> Outcome.SKIPPED;
                        case FAILED, STAGE_FAILED -> Outcome.FAILED;
                        case STAGED -> Outcome.STAGED;
                        case SUCCESS, CONFIRMED, UNDONE -> Tally.outcomeOf(entry.proof());
                      };
                  Evidence evidence = entry.evidence();
                  return new PartitionResult(
                      entry.partition(),
                      outcome,
                      entry.reason(),
                      evidence == null ? null : evidence.impact(),
                      changes.get(entry.partition()),
                      entry.error());
                })
            .toList());
  }

  private BackfillDetails.TableFacts facts(String table) {
    Map<String, Set<String>> versions = new TreeMap<>();
    List<Entry> computed =
        entriesOf(table).stream().filter(entry -> entry.evidence() != null).toList();
    computed.forEach(
        entry ->
            entry
                .proof()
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
    String before =
        computed.stream()
            .filter(entry -> entry.proof().replaced().rows() > 0)
            .findFirst()
            .flatMap(
                entry ->
                    workspace.progress().lastSuccessBefore(header.id(), table, entry.partition()))
            .flatMap(entry -> workspace.ledger().header(entry.backfillId()))
            .map(earlier -> earlier.tables().get(table))
            .map(Header.TableLogic::text)
            .orElse(null);
    return new BackfillDetails.TableFacts(
        table,
        logicOf(table).upstream(),
        logicOf(table).checks(),
        inWords,
        before,
        logicOf(table).text());
  }

  /** Of the partitions whose old and new rows are both still at hand. */
  private Map<String, RowChanges> rowChanges(String table) {
    TableSpec spec = workspace.pipeline().tables().get(table);
    if (spec == null || spec.key().isEmpty() || spec.grain() != logicOf(table).grain()) {
      return Map.of();
    }
    Map<String, RowChanges> changes = new HashMap<>();
    Map<Partition, Evidence> changed = new HashMap<>();
    for (Entry entry :
        entriesOf(table).stream().filter(candidate -> candidate.evidence() != null).toList()) {
      if (Tally.outcomeOf(entry.proof()) == Outcome.UNCHANGED) {
        changes.put(entry.partition(), RowChanges.NONE);
      } else {
        Partition.fromId(entry.partition(), spec.grain(), workspace.zone())
            .ifPresent(partition -> changed.put(partition, entry.proof()));
      }
    }
    Optional<Snapshot> published =
        new DeltaFormat(workspace.spark(), workspace.storage()).table(spec.location()).latest();
    boolean staged = entriesOf(table).stream().anyMatch(entry -> entry.kind() == Entry.Kind.STAGED);
    Dataset<Row> after =
        (staged ? new Stage(workspace, header.id()).target(table).latest() : published)
            .map(Snapshot::rows)
            .orElse(null);
    Backups backups = workspace.store().backups(header.id(), table);
    if (after == null || changed.isEmpty()) {
      return changes;
    }
    Layout layout = TableShape.layoutOf(spec, workspace.zone(), after.schema());
    StructType older =
        staged
            ? published.map(pin -> pin.rows().schema()).orElse(layout.schema())
            : backups.schemaBeforeRebuild().orElse(layout.schema());
    if (!Arrays.stream(older.fields())
        .allMatch(
            field ->
                SafeCast.field(layout.schema(), field.name())
                    .filter(kept -> SafeCast.isSame(kept.dataType(), field.dataType()))
                    .isPresent())) {
      return changes;
    }
    Dataset<Row> before =
        staged
            ? published
                .map(pin -> layout.conform(pin.rows()))
                .orElse(workspace.noRows(layout.schema()))
            : backups.rows(changed.keySet(), layout);
    Summaries olds = Summaries.of(layout.cut(before, changed.keySet()), layout);
    Summaries news = Summaries.of(layout.cut(after, changed.keySet()), layout);
    changed
        .entrySet()
        .removeIf(
            entry ->
                !olds.of(entry.getKey()).digest().equals(entry.getValue().replaced())
                    || !news.of(entry.getKey()).digest().equals(entry.getValue().digest()));
    RowDiff.byKey(
            layout.cut(before, changed.keySet()),
            layout.cut(after, changed.keySet()),
            layout,
            spec.key())
        .forEach((partition, rows) -> changes.put(partition.id(), rows));
    return changes;
  }

  private Collection<Entry> entriesOf(String table) {
    return requireNonNull(entries.get(table)).values();
  }

  private Header.TableLogic logicOf(String table) {
    return requireNonNull(header.tables().get(table));
  }
}
