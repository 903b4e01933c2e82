package dev.backfill.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.Summaries;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Moves a stage into its tables, one commit each, once all of it is found still true. */
final class Publish {
  private final Workspace workspace;
  private final Header header;
  private final String id;
  private final Stage stage;

  Publish(Workspace workspace, Header header) {
    this.workspace = workspace;
    this.header = header;
    this.id = header.id();
    this.stage = new Stage(workspace, id);
  }

  Result run() {
    if (header.state() == Header.State.FINISHED && header.request().stage()) {
      return new Result(id, Status.SUCCEEDED, List.of(), List.of(id + " is already published."));
    }
    if (header.state() != Header.State.STAGED) {
      throw refused(
          !header.request().stage()
              ? "it was not run with --stage"
              : header.isOpen() ? "its staging is not complete" : "it is " + header.state().label(),
          header.isOpen() ? "run: resume " + id : "stage the range under a new id");
    }
    Tables tables = new Tables(workspace, header.request().selection());
    tables.overlayWith(stage::overlay);
    header
        .tables()
        .forEach(
            (name, logic) -> {
              if (tables.all().stream()
                  .noneMatch(
                      table ->
                          table.name().equals(name)
                              && table.model().logic().equals(logic.fingerprint()))) {
                throw refused(
                    "the logic of " + name + " has changed since staging",
                    "publish with the pipeline file and --set flags that were staged, or stage the new logic with: resume "
                        + id);
              }
            });
    Map<Table, NavigableMap<Partition, Entry>> staged = new LinkedHashMap<>();
    tables.all().forEach(table -> staged.put(table, stage.unpublished(table)));
    staged.values().removeIf(Map::isEmpty);
    Observer observer = new Observer(workspace, tables);
    staged.forEach((table, entries) -> requireUnchanged(observer, table, entries));
    Plan plan =
        new Plan(
            id,
            staged.entrySet().stream()
                .map(table -> planOf(table.getKey().model(), table.getValue()))
                .toList(),
            List.of());
    Journal journal = new Journal(workspace, header, new HashMap<>());
    Tally tally = new Tally(plan);
    return Announced.run(
        workspace,
        plan,
        Listener.Action.PUBLISH,
        header.request().reason(),
        () -> {
          journal.claim(plan, List.of());
          workspace.listener().reached(Listener.Step.CLAIMED, id);
          for (Map.Entry<Table, NavigableMap<Partition, Entry>> table : staged.entrySet()) {
            if (journal.mustStop(tally)
                || !publish(table.getKey(), table.getValue(), journal, tally)) {
              break;
            }
          }
          journal.record(List.of(), tally.isCompleteAfter(0) ? Header.State.FINISHED : null);
          return tally.result(Status.SUCCEEDED);
        });
  }

  private void requireUnchanged(Observer observer, Table table, Map<Partition, Entry> entries) {
    Map<Partition, Evidence> evidence = new TreeMap<>();
    entries.forEach((partition, entry) -> evidence.put(partition, entry.proof()));
    Map<Partition, Reason> changes =
        new TreeMap<>(observer.changesSinceStaging(table.model(), evidence, id));
    evidence.forEach(
        (partition, staged) -> {
          if (!staged.logic().equals(table.model().logic())) {
            changes.put(partition, Reason.LOGIC_CHANGED);
          }
        });
    if (!changes.isEmpty()) {
      String what =
          changes.values().stream().distinct().sorted().map(Reason::label).collect(joining(", "));
      throw refused(
          "%s of %s changed since staging (%s)"
              .formatted(Partition.fold(changes.keySet()), table.name(), what),
          "stage just those again with: resume " + id + ". Then look at the diff, and publish");
    }
  }

  private static TablePlan planOf(TableModel table, Map<Partition, Entry> entries) {
    return table.planOf(
        entries.entrySet().stream()
            .map(
                entry ->
                    new TablePlan.Work(
                        entry.getKey(),
                        requireNonNullElse(entry.getValue().reason(), Reason.FORCED),
                        false))
            .toList(),
        List.of());
  }

  private boolean publish(
      Table table, NavigableMap<Partition, Entry> entries, Journal journal, Tally tally) {
    Instant startedAt = workspace.time();
    List<Partition> partitions = List.copyOf(entries.keySet());
    workspace.label(table.name(), partitions);
    workspace.listener().batchStarting(table.name(), partitions);
    // The stage may have been dropped since it was looked at, so the rows to write are summed anew.
    Dataset<Row> rows = stage.rows(table);
    Summaries summaries = Summaries.of(table.layout().cut(rows, partitions), table.layout());
    Replacer replacer = Replacer.of(workspace, id, table.spec(), table.target());
    StoredRows stored = table.stored(partitions);
    Map<Partition, String> stamps;
    try {
      if (!journal.lost(table.name(), partitions).isEmpty()
          || !entries.entrySet().stream()
              .allMatch(
                  entry ->
                      entry
                          .getValue()
                          .proof()
                          .isPublishable(
                              stored.of(entry.getKey()).digest(),
                              summaries.of(entry.getKey()).digest()))) {
        throw new RowsChanged();
      }
      stamps =
          replacer.replace(stored, new Replacement(table.shape(), rows, partitions, summaries));
    } catch (RowsChanged e) {
      partitions.forEach(
          partition ->
              tally.fail(
                  table.name(),
                  partition,
                  Status.OVERTAKEN,
                  e.getMessage() + " Run resume " + id + ", then publish again.",
                  null));
      return false;
    }
    List<Entry> records =
        entries.entrySet().stream()
            .map(
                entry -> {
                  Evidence staged = entry.getValue().proof();
                  Evidence published =
                      replacer.sinceFirstWrite(
                          entry.getKey(),
                          staged.restamped(
                              staged.inputs(), requireNonNull(stamps.get(entry.getKey()))));
                  return journal.entry(
                      table.name(),
                      entry.getKey(),
                      Entry.Kind.SUCCESS,
                      entry.getValue().reason(),
                      startedAt,
                      null,
                      published);
                })
            .toList();
    Set<String> lost =
        journal.record(
            records, tally.isCompleteAfter(records.size()) ? Header.State.FINISHED : null);
    workspace.listener().reached(Listener.Step.RECORDED, table.name());
    entries.forEach(
        (partition, entry) ->
            tally.settleUnlessLost(
                table.name(),
                partition,
                Tally.outcomeOf(entry.proof()),
                entry.proof().impact(),
                lost));
    workspace
        .listener()
        .batchEnded(
            table.name(),
            entries.lastKey(),
            partitions.size(),
            partitions.size(),
            summaries.total(partitions).rows());
    return lost.isEmpty();
  }

  private BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused("Cannot publish " + id + ".", cause + ".", wayOut + ".");
  }
}
