package dev.backfill.execute;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Impact;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.BackfillIds;
import dev.backfill.rows.Summary;
import dev.backfill.state.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Puts back what a backfill replaced, upstream first. An undo is a backfill, and can be undone. */
public final class Undo<R> {
  private final ProgressStore progress;
  private final Launcher launcher;
  private final UndoTables<R> tables;

  public Undo(ProgressStore progress, Launcher launcher, UndoTables<R> tables) {
    this.progress = progress;
    this.launcher = launcher;
    this.tables = tables;
  }

  /** {@code request} holds the reason, {@code --force}, and the waivers for recomputed rollups. */
  public Completion run(Header original, Request request, Act act, boolean dryRun) {
    Completion first = once(original, request, act, dryRun);
    if (first.result().status() != Status.SUCCEEDED || original.state() == Header.State.UNDONE) {
      return first;
    }
    // A run of the backfill may have committed between this undo's plan and its claim.
    Ledger ledger = progress.ledger();
    Header undone = ledger.require(original.id());
    boolean mayHaveRun =
        original.state() != Header.State.FINISHED
            || undone.acts().size() > original.acts().size() + 1;
    if (mayHaveRun && isWhollyUndone(ledger, undone)) {
      Completion second = once(undone, request, act, false);
      return second.result().tables().isEmpty() ? first : first.and(second);
    }
    return first;
  }

  private Completion once(Header original, Request request, Act act, boolean dryRun) {
    Ledger ledger = progress.ledger();
    boolean repeated = isWhollyUndone(ledger, original);
    String id =
        undosOf(ledger, original)
            .min(Comparator.comparing(undo -> undo.state() == Header.State.FINISHED))
            .map(Header::id)
            .orElseGet(() -> BackfillIds.forUndo(ledger, original.id()));
    UndoPlan<R> plan =
        new UndoPlan<>(
            original,
            id,
            repeated,
            request.force(),
            ledger,
            repeated ? List.of() : progress.entriesOf(original.id()),
            tables);
    if (repeated && plan.parts().isEmpty()) {
      return Completion.idle(id, Action.UNDO, original.id() + " is already undone.");
    }
    if (dryRun) {
      return new Completion(preview(plan, id, act), Action.UNDO, List.of());
    }
    Header draft =
        Header.draft(
            id,
            Header.Kind.UNDO,
            act,
            request,
            original.scope(),
            original.tables(),
            original.id(),
            original.setup());
    boolean reinstates = ledger.takesBack(original);
    return launcher.launch(
        new Launcher.Launch(
            Action.UNDO, plan.plan(id), Transition.undo(draft, act), request.reason(), Map.of()),
        attempt ->
            plan.parts().stream()
                .takeWhile(part -> !attempt.mustStop())
                .forEach(part -> undo(plan, part, reinstates, act, attempt)));
  }

  private static boolean isWhollyUndone(Ledger ledger, Header original) {
    return !Lifecycle.admits(Lifecycle.Command.UNDO, original)
        && ledger.unfinishedUndos(original).isEmpty();
  }

  /** The undos that are in force, finished or not. A repeated command continues one of them. */
  private static Stream<Header> undosOf(Ledger ledger, Header original) {
    return ledger.headers().stream()
        .filter(
            undo ->
                original.state() == Header.State.UNDONE
                    && original.id().equals(undo.undoes())
                    && undo.state() != Header.State.UNDONE);
  }

  private void undo(
      UndoPlan<R> plan, UndoPlan.Part<R> part, boolean reinstates, Act act, Attempt attempt) {
    String table = part.restoration().table();
    Map<Partition, Evidence> restore = saved(part, act.at());
    NavigableSet<Partition> recompute = new TreeSet<>(part.reloaded());
    if (part.isRollup() && !restore.isEmpty()) {
      try {
        recompute.addAll(tables.outdated(table, restore));
      } catch (BackfillException e) {
        attempt
            .tally()
            .note(
                "%s is put back as it was, and may lack later loads. %s"
                    .formatted(table, e.getMessage()));
      }
    }
    restore.keySet().removeAll(recompute);
    if (!restore.isEmpty()) {
      Set<Partition> undone = new HashSet<>(restore.keySet());
      undone.removeIf(
          partition -> reinstates && part.restoration().first(partition).item().prior() != null);
      attempt.move(part.sink(), new Delivery<>(table, part.rows(), restore, undone));
    }
    if (!recompute.isEmpty() && !attempt.mustStop()) {
      attempt
          .tally()
          .note(
              "%s: %s had taken in later loads, so it is recomputed with today's query instead of put back."
                  .formatted(table, Partition.fold(recompute)));
      tables.recompute(plan.workOf(part, recompute), attempt);
    }
  }

  /** The evidence of the saved rows: their old record, if they had one, with today's impact. */
  private Map<Partition, Evidence> saved(UndoPlan.Part<R> part, Instant now) {
    Map<Partition, Evidence> saved = new TreeMap<>();
    for (Partition partition : part.due()) {
      Backup.Item item = part.restoration().first(partition).item();
      Evidence prior =
          requireNonNullElse(
              item.prior(),
              new Evidence("", Map.of(), now, false, "", Digest.EMPTY, Digest.EMPTY, Impact.NONE));
      Summary stored = part.held().of(partition);
      saved.put(
          partition,
          new Evidence(
              prior.logic(),
              prior.inputs(),
              prior.asOf(),
              prior.open(),
              part.held().snapshotId(),
              item.before(),
              stored.digest(),
              new Impact(stored.totals(), item.totalsBefore()),
              prior.remainder()));
    }
    saved.keySet().removeAll(part.reloaded());
    return saved;
  }

  private Result preview(UndoPlan<R> plan, String id, Act act) {
    List<String> notes = new ArrayList<>(plan.plan(id).notes());
    plan.parts().stream()
        .filter(UndoPlan.Part::isRollup)
        .forEach(
            part ->
                notes.add(
                    part.restoration().table()
                        + ": where it has taken in later loads it is recomputed, and those figures are known only then."));
    return new Result(
        id,
        Status.PLANNED,
        plan.parts().stream()
            .map(part -> plan.workOf(part, part.due()).preview(saved(part, act.at())))
            .toList(),
        notes);
  }
}
