package dev.backfill.run.undo;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.Restoration;
import dev.backfill.rows.Summary;
import dev.backfill.run.Attempt;
import dev.backfill.run.Completion;
import dev.backfill.run.Launcher;
import dev.backfill.run.Pacer;
import dev.backfill.run.commit.Delivery;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Puts back what a backfill replaced, upstream first, and computes again what has built on its
 * rows. An undo is a backfill, and can be undone.
 */
public final class Undo<R> {
  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Launcher launcher;
  private final Instant now;
  private final Pacer pacer;
  private final UndoTables<R> tables;

  public Undo(
      Pipeline pipeline,
      ProgressStore progress,
      Launcher launcher,
      Instant now,
      Pacer pacer,
      UndoTables<R> tables) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.launcher = launcher;
    this.now = now;
    this.pacer = pacer;
    this.tables = tables;
  }

  /**
   * {@code request} holds the reason, {@code --force}, and the waivers for what is computed again.
   */
  public Completion run(BackfillRecord original, Request request, Act act, boolean dryRun) {
    Completion first = once(original, request, act, dryRun);
    if (first.result().status() != Status.SUCCEEDED
        || original.state() == BackfillRecord.State.UNDONE) {
      return first;
    }
    // A run of the backfill may have committed between this undo's plan and its claim.
    Ledger ledger = progress.ledger();
    BackfillRecord undone = ledger.require(original.id());
    boolean mayHaveRun =
        original.state() != BackfillRecord.State.FINISHED
            || undone.acts().size() > original.acts().size() + 1;
    if (mayHaveRun && isWhollyUndone(ledger, undone)) {
      Completion second = once(undone, request, act, false);
      return second.result().tables().isEmpty() ? first : first.and(second);
    }
    return first;
  }

  private Completion once(BackfillRecord original, Request request, Act act, boolean dryRun) {
    Ledger ledger = progress.ledger();
    boolean repeated = isWhollyUndone(ledger, original);
    String id =
        undosOf(ledger, original)
            .min(Comparator.comparing(undo -> undo.state() == BackfillRecord.State.FINISHED))
            .map(BackfillRecord::id)
            .orElseGet(() -> BackfillIds.forUndo(ledger, original.id()));
    Recomputation recomputation = new Recomputation(pipeline, progress, now, original, tables);
    UndoPlan<R> plan =
        new UndoPlan<>(
            pipeline,
            original,
            id,
            repeated,
            request.force(),
            ledger,
            repeated ? List.of() : progress.entriesOf(original.id()),
            tables,
            recomputation);
    if (repeated && plan.parts().isEmpty()) {
      return Completion.idle(id, Action.UNDO, original.id() + " is already undone.");
    }
    if (dryRun) {
      return new Completion(preview(plan, id, act), Action.UNDO, List.of());
    }
    BackfillRecord draft = plan.draft(id, request, act);
    boolean reinstates = ledger.takesBack(original);
    return launcher.launch(
        new Launcher.Launch(
            Action.UNDO, plan.plan(id), Transition.undo(draft, act), request.reason(), Map.of()),
        attempt ->
            plan.parts().stream()
                .takeWhile(part -> !attempt.mustStop())
                .forEach(part -> undo(part, recomputation, reinstates, request, act, attempt)));
  }

  private static boolean isWhollyUndone(Ledger ledger, BackfillRecord original) {
    return !Lifecycle.admits(Lifecycle.Command.UNDO, original)
        && ledger.unfinishedUndos(original).isEmpty();
  }

  /** The undos that are in force, finished or not. A repeated command continues one of them. */
  private static Stream<BackfillRecord> undosOf(Ledger ledger, BackfillRecord original) {
    return ledger.backfills().stream()
        .filter(
            undo ->
                original.state() == BackfillRecord.State.UNDONE
                    && original.id().equals(undo.undoes())
                    && undo.state() != BackfillRecord.State.UNDONE);
  }

  private void undo(
      UndoPlan.Part<R> part,
      Recomputation recomputation,
      boolean reinstates,
      Request request,
      Act act,
      Attempt attempt) {
    String table = part.table();
    NavigableMap<Partition, String> again = new TreeMap<>(part.reloaded());
    UndoPlan.PutBack<R> backups = part.putBack();
    if (backups != null) {
      Map<Partition, Evidence> restore = saved(backups, act.at());
      // New columns replace every row at once, so what is computed again is put back first.
      if (!backups.saved().changesColumns()) {
        restore.keySet().removeAll(again.keySet());
        if (!again.isEmpty() || !part.logic().upstream().isEmpty()) {
          for (Partition partition :
              recomputation.outdated(table, restore, again.keySet(), attempt.tally()::note)) {
            again.put(partition, requireNonNull(restore.remove(partition)).logic());
          }
        }
      }
      List<Partition> twice =
          backups.due().stream()
              .filter(
                  partition ->
                      restore.containsKey(partition)
                          && (again.containsKey(partition)
                              || part.readers().containsKey(partition)))
              .toList();
      attempt.tally().expectTwice(twice.size());
      putBack(backups, restore, again.keySet(), reinstates, attempt);
      if (!attempt.tally().isHalted()) {
        twice.forEach(partition -> attempt.tally().waiting(table).put(partition, Reason.UNDONE));
      }
    }
    if (!again.isEmpty()) {
      attempt
          .tally()
          .note(
              "%s: %s had taken in later loads, so it is recomputed with the logic from before instead of put back."
                  .formatted(table, Partition.fold(again.keySet())));
    }
    again.putAll(part.readers());
    recomputation.run(table, again, part.readers().keySet(), request, attempt, pacer);
  }

  private void putBack(
      UndoPlan.PutBack<R> backups,
      Map<Partition, Evidence> restore,
      Set<Partition> halfway,
      boolean reinstates,
      Attempt attempt) {
    String table = backups.restoration().table();
    restore.forEach(
        (partition, evidence) ->
            attempt.recordAsUndone(
                table,
                partition,
                halfway.contains(partition)
                    ? Reason.INPUT_CHANGED
                    : reinstates && !evidence.logic().isEmpty() ? null : Reason.UNDONE));
    Set<Partition> carried = new HashSet<>(restore.keySet());
    carried.removeAll(backups.due());
    if (!restore.isEmpty()) {
      attempt.move(backups.sink(), new Delivery<>(table, backups.saved().rows(), restore, carried));
    }
  }

  /** The evidence of the saved rows: their old record, if they had one, with today's impact. */
  private Map<Partition, Evidence> saved(UndoPlan.PutBack<R> backups, Instant at) {
    Restoration part = backups.restoration();
    Map<Partition, Evidence> saved = new TreeMap<>();
    backups
        .saved()
        .summaries()
        .forEach(
            (partition, rows) -> {
              Evidence prior =
                  (part.partitions().contains(partition)
                          ? Optional.ofNullable(part.first(partition).item().prior())
                          : progress.ledger().evidence(part.table(), partition))
                      .orElse(
                          new Evidence(
                              "",
                              Map.of(),
                              at,
                              false,
                              "",
                              Digest.EMPTY,
                              Digest.EMPTY,
                              Impact.NONE));
              Summary stored = backups.held().of(partition);
              saved.put(
                  partition,
                  new Evidence(
                      prior.logic(),
                      prior.inputs(),
                      prior.asOf(),
                      prior.open(),
                      backups.held().snapshotId(),
                      rows.digest(),
                      stored.digest(),
                      new Impact(stored.totals(), rows.totals()),
                      prior.remainder()));
            });
    return saved;
  }

  private Result preview(UndoPlan<R> plan, String id, Act act) {
    List<String> notes = new ArrayList<>(plan.plan(id).notes());
    List<TableResult> results = new ArrayList<>();
    for (UndoPlan.Part<R> part : plan.parts()) {
      UndoPlan.PutBack<R> backups = part.putBack();
      Map<Partition, Evidence> known = backups == null ? new HashMap<>() : saved(backups, act.at());
      known.keySet().removeAll(part.reloaded().keySet());
      results.add(UndoPlan.workOf(part).preview(known));
      if (!part.logic().upstream().isEmpty()
          || !part.reloaded().isEmpty()
          || !part.readers().isEmpty()) {
        notes.add(
            part.table()
                + ": where it has taken in later loads it is recomputed, and those figures are known only then.");
      }
    }
    return new Result(id, Status.PLANNED, results, notes);
  }
}
