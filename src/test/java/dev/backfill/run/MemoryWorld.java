package dev.backfill.run;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Evaluation;
import dev.backfill.api.Impact;
import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.ledger.Targets;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.run.commit.Delivery;
import dev.backfill.run.commit.Sink;
import dev.backfill.run.undo.Undo;
import dev.backfill.state.progress.ProgressLine;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.testing.Backfills;
import dev.backfill.testing.MemoryProgress;
import dev.backfill.testing.Models;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The product's planner, state machine, commit path and undo, over tables in memory. Only what
 * Spark would do is replaced: computing rows, and copying them.
 */
final class MemoryWorld implements World {
  private static final Clock CLOCK =
      Clock.fixed(Instant.parse("2024-02-01T00:00:00Z"), ZoneOffset.UTC);
  private static final Pipeline PIPELINE =
      Models.pipeline("tables.revenue { path = r, partition-column = day, sql = x }");

  private final List<ProgressLine> lines = new ArrayList<>();
  private final Map<String, MemoryTable> tables = new HashMap<>();
  private final Map<String, MemoryTable> stages = new HashMap<>();
  private final ProgressStore observer = progress("revenue");

  MemoryWorld() {
    TABLES.forEach(name -> tables.put(name, new MemoryTable(name, false)));
    tables.values().forEach(table -> DAYS.forEach(day -> table.rows.put(day, List.of((long) day))));
  }

  MemoryTable table() {
    return tables.get("revenue");
  }

  private ProgressStore progress(String table) {
    return new MemoryProgress(
        lines,
        Map.of("revenue", table),
        table.equals("sandbox") ? Map.of("revenue", table) : Map.of());
  }

  private static Launcher launcher(ProgressStore progress, Listener listener) {
    return new Launcher(
        progress, CLOCK, listener, () -> false, Throwable::toString, (result, header) -> result);
  }

  private static Map<String, TableIdentity> identity(String table) {
    return Map.of("revenue", new TableIdentity(table, table, table));
  }

  private static TableModel model(String version) {
    return new TableModel(
        PIPELINE.tables().get("revenue"), ZoneOffset.UTC, version, null, List.of());
  }

  private static String tableOf(BackfillRecord header, String given) {
    String table = requireNonNullElse(given, header.setup().tables().get("revenue").location());
    header.setup().requireSame(header.id(), identity(table));
    return table;
  }

  @Override
  public Completion run(Run run, Listener listener) {
    return run(
        Lifecycle.Command.RUN, run.request(), run.table(), String.valueOf(run.version()), listener);
  }

  @Override
  public Completion resume(String id, String table, Listener listener) {
    BackfillRecord header = ledger().require(id);
    if (!Lifecycle.admits(Lifecycle.Command.RESUME, header)) {
      return Completion.idle(id, Action.RUN, "finished");
    }
    return header.undoes() != null
        ? undo(header.undoes(), header.request().force(), table, listener)
        : run(
            Lifecycle.Command.RESUME,
            header.request(),
            tableOf(header, table),
            header.tables().get("revenue").fingerprint(),
            listener);
  }

  private Completion run(
      Lifecycle.Command command,
      Request request,
      String tableName,
      String version,
      Listener listener) {
    ProgressStore progress = progress(tableName);
    MemoryTable table = tables.get(tableName);
    MemoryTable sink =
        request.stage()
            ? stages.computeIfAbsent(request.id(), id -> new MemoryTable(id, true))
            : table;
    Models.Observed observed =
        new Models.Observed(
            (name, partition) ->
                MemoryTable.summaryOf(table.rows.get(MemoryTable.dayOf(partition))).digest());
    Plan plan =
        new Planner(
                PIPELINE,
                List.of(model(version)),
                progress.ledger(),
                observed,
                CLOCK.instant(),
                request,
                request.id())
            .plan();
    BackfillRecord earlier = progress.ledger().backfill(request.id()).orElse(null);
    if (plan.size() == 0 && (earlier == null || !earlier.isOpen())) {
      return Completion.idle(request.id(), Action.RUN, "up to date");
    }
    Act act = Backfills.act(Act.Kind.RUN);
    BackfillRecord.TableLogic logic =
        new BackfillRecord.TableLogic(
            version, "", Grain.DAY, Evaluation.SPAN, List.of(), List.of(), null, null);
    BackfillRecord draft =
        BackfillRecord.draft(
            request.id(),
            BackfillRecord.Kind.MANUAL,
            act,
            request,
            Map.of(),
            Map.of("revenue", logic),
            null,
            Targets.UNKNOWN.withTables(identity(tableName)));
    List<Partition> work = plan.tables().get(0).partitions();
    int size = request.pace().batchSize() == 0 ? DAYS.size() : request.pace().batchSize();
    return launcher(progress, listener)
        .launch(
            new Launcher.Launch(
                Action.of(request),
                plan,
                Transition.run(command, earlier, draft, act),
                null,
                Map.of()),
            attempt -> {
              for (int from = 0; from < work.size() && !attempt.mustStop(); from += size) {
                Delivery<Map<Integer, List<Long>>> delivery =
                    compute(
                        table,
                        work.subList(from, Math.min(work.size(), from + size)),
                        version,
                        request.selection().partOf("revenue"));
                listener.on(new Event.StepReached(Step.CHECKED, "revenue"));
                attempt.move(sink, delivery);
              }
            });
  }

  private static Delivery<Map<Integer, List<Long>>> compute(
      MemoryTable table, List<Partition> batch, String version, Optional<String> part) {
    Sink.Held<?> held = table.read(batch);
    Map<Integer, List<Long>> rows = new HashMap<>();
    Map<Partition, Evidence> evidence = new TreeMap<>();
    for (Partition partition : batch) {
      int day = MemoryTable.dayOf(partition);
      rows.put(
          day,
          Stream.concat(
                  Stream.of(Long.parseLong(version) * 100 + day),
                  table.rows.get(day).stream()
                      .filter(row -> part.isPresent() && row >= FIRST_FOREIGN_ROW))
              .toList());
      evidence.put(
          partition,
          new Evidence(
              version,
              Map.of(),
              CLOCK.instant(),
              false,
              held.snapshotId(),
              MemoryTable.summaryOf(rows.get(day)).digest(),
              held.of(partition).digest(),
              Impact.NONE,
              part.filter(flags -> rows.get(day).size() > 1)
                  .map(flags -> new Evidence.Remainder(flags, Reason.TARGET_CHANGED))
                  .orElse(null)));
    }
    return new Delivery<>("revenue", rows, evidence);
  }

  @Override
  public Completion publish(String id, String given, Listener listener) {
    BackfillRecord header = ledger().require(id);
    if (!Lifecycle.admits(Lifecycle.Command.PUBLISH, header)) {
      return Completion.idle(id, Action.PUBLISH, "published");
    }
    String table = tableOf(header, given);
    ProgressStore progress = progress(table);
    Map<Integer, List<Long>> rows = Map.copyOf(stages.get(id).rows);
    Map<Partition, Evidence> staged = new TreeMap<>();
    progress
        .ledger()
        .unpublished(model(""), id)
        .forEach((partition, entry) -> staged.put(partition, entry.requireEvidence()));
    staged.forEach(
        (partition, evidence) -> {
          if (!MemoryTable.summaryOf(rows.get(MemoryTable.dayOf(partition)))
              .digest()
              .equals(evidence.digest())) {
            throw BackfillException.refused(
                "Cannot publish.", "the stage has changed.", "resume it.");
          }
        });
    Plan plan =
        new Plan(
            id,
            List.of(
                TablePlan.of(
                    "revenue", Grain.DAY, null, staged.keySet(), partition -> Reason.FORCED)),
            List.of());
    return launcher(progress, listener)
        .launch(
            new Launcher.Launch(
                Action.PUBLISH,
                plan,
                Transition.publish(header, List.of(Backfills.act(Act.Kind.PUBLISH))),
                null,
                Map.of()),
            attempt -> {
              if (!staged.isEmpty() && !attempt.mustStop()) {
                attempt.move(tables.get(table), new Delivery<>("revenue", rows, staged));
              }
            });
  }

  @Override
  public Completion undo(String id, boolean force, String given, Listener listener) {
    BackfillRecord original = ledger().require(id);
    String table = tableOf(original, given);
    ProgressStore progress = progress(table);
    Request request = (force ? Request.builder().force() : Request.builder()).build();
    return new Undo<>(
            PIPELINE,
            progress,
            launcher(progress, listener),
            CLOCK.instant(),
            new Pacer(CLOCK, listener, Pace.DEFAULT),
            new MemoryUndoTables(
                id,
                PIPELINE,
                name -> tables.get(table),
                (name, logic, pinned) -> {
                  throw BackfillException.refused(
                      "Cannot compute.", "this model has no queries on record.", "force it.");
                }))
        .run(original, request, Backfills.act(Act.Kind.UNDO), false);
  }

  @Override
  public void cancel(String id) {
    boolean hasWritten =
        tables.values().stream().anyMatch(table -> !table.backups(id).isEmpty())
            || observer.entriesOf(id).stream().anyMatch(entry -> entry.evidence() != null);
    observer.apply(Transition.cancel(id, Backfills.act(Act.Kind.CANCEL), hasWritten));
  }

  @Override
  public void clean() {
    tables
        .values()
        .forEach(
            table ->
                table
                    .backups
                    .keySet()
                    .removeIf(id -> Lifecycle.reasonToKeep(ledger(), id).isEmpty()));
  }

  @Override
  public boolean vacuum(String table, boolean mayExpireHistory) {
    if (mayExpireHistory) {
      tables.get(table).expireHistory();
    }
    return mayExpireHistory;
  }

  @Override
  public void appendAsAnotherJob(String table, int day, long row) {
    tables.get(table).append(day, row);
  }

  @Override
  public void failNextCommit(String table, Fault fault) {
    tables.get(table).fault = fault;
  }

  @Override
  public void mendFaults() {
    tables.values().forEach(table -> table.fault = null);
  }

  @Override
  public Map<Integer, List<Long>> rows(String table) {
    return new TreeMap<>(tables.get(table).rows);
  }

  @Override
  public Map<String, Set<Long>> backedUp() {
    Map<String, Set<Long>> rows = new HashMap<>();
    for (MemoryTable table : tables.values()) {
      table.backups.forEach(
          (id, backups) ->
              backups.forEach(
                  backup ->
                      table
                          .savedRows
                          .get(backup.folder())
                          .values()
                          .forEach(rows.computeIfAbsent(id, key -> new HashSet<>())::addAll)));
    }
    return rows;
  }

  @Override
  public Ledger ledger() {
    return observer.ledger();
  }
}
