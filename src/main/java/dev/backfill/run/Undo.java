package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.Backups;
import dev.backfill.state.StateFolders;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts back what a backfill replaced, upstream first. It is a backfill itself, and can be undone in
 * turn.
 */
final class Undo {
  private final Workspace workspace;
  private final Header original;
  private final boolean force;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Restoration> parts = new LinkedHashMap<>();
  private @Nullable Tables tables;

  Undo(Workspace workspace, Header original, boolean force) {
    this.workspace = workspace;
    this.original = original;
    this.force = force;
  }

  Result run(@Nullable String reason) {
    Ledger ledger = workspace.ledger();
    Optional<Header> begun =
        ledger.headers().stream()
            .filter(
                header ->
                    original.id().equals(header.undoes()) && header.state() != Header.State.UNDONE)
            .reduce((older, newer) -> newer);
    boolean repeated = begun.filter(header -> header.state() == Header.State.FINISHED).isPresent();
    String id = begun.map(Header::id).orElseGet(() -> Ids.forUndo(ledger, original.id()));
    if (!repeated || workspace.store().has(StateFolders.Area.BACKUPS, original.id())) {
      gatherBackups(force || repeated);
    }
    List<TablePlan> plans =
        parts.values().stream()
            .map(
                part ->
                    planOf(
                        part, repeated ? part.missed(ledger, original.id()) : part.due(ledger, id)))
            .filter(plan -> !plan.work().isEmpty())
            .toList();
    if (repeated && plans.isEmpty()) {
      return new Result(
          id, Status.SUCCEEDED, List.of(), List.of(original.id() + " is already undone."));
    }
    Map<String, List<Partition>> rewritten = new HashMap<>();
    plans.forEach(
        plan ->
            rewritten.put(plan.table(), rollupsRewritten(ledger, part(plan), plan.partitions())));
    if (rewritten.values().stream().anyMatch(partitions -> !partitions.isEmpty())) {
      tables = new Tables(workspace, Selection.SCHEDULED);
    }
    Plan plan = new Plan(id, plans, notes);
    Request request =
        new Request(
            original.request().selection(),
            Pace.DEFAULT,
            null,
            reason,
            force,
            false,
            false,
            List.of());
    Header header =
        new Header(
            id,
            Header.Kind.UNDO,
            Header.State.UNFINISHED,
            workspace.surroundings().user(),
            begun.map(Header::startedAt).orElse(workspace.time()),
            request,
            original.scope(),
            original.tables(),
            original.id());
    Journal journal = new Journal(workspace, header, new HashMap<>());
    Tally tally = new Tally(plan);
    return Announced.run(
        workspace,
        plan,
        Listener.Action.UNDO,
        reason,
        () -> {
          journal.claim(
              plan,
              Stream.concat(
                      Stream.of(original.in(Header.State.UNDONE)),
                      Stream.ofNullable(original.undoes())
                          .map(redone -> workspace.header(redone).in(Header.State.FINISHED)))
                  .toList());
          workspace.listener().reached(Listener.Step.CLAIMED, id);
          for (TablePlan table : plans) {
            if (journal.mustStop(tally)
                || plans.stream().anyMatch(other -> !tally.broken(other.table()).isEmpty())) {
              break;
            }
            undo(table, requireNonNull(rewritten.get(table.table())), request, journal, tally);
          }
          journal.record(List.of(), tally.isCompleteAfter(0) ? Header.State.FINISHED : null);
          return tally.result(Status.SUCCEEDED);
        });
  }

  private void gatherBackups(boolean someMayLack) {
    Set<String> changed =
        workspace.progress().entriesOf(original.id()).stream()
            .filter(
                entry ->
                    (entry.kind() == Entry.Kind.SUCCESS || entry.kind() == Entry.Kind.UNDONE)
                        && Tally.outcomeOf(entry.proof()) != Outcome.UNCHANGED)
            .map(Entry::table)
            .collect(Collectors.toSet());
    Map<String, Set<String>> reads = new LinkedHashMap<>();
    original.tables().forEach((name, logic) -> reads.put(name, Set.copyOf(logic.upstream())));
    for (String name : Lineage.order(reads)) {
      Backups backups = workspace.store().backups(original.id(), name);
      TableSpec spec = workspace.pipeline().tables().get(name);
      if (!backups.partitionIds().isEmpty()) {
        if (spec == null || spec.grain() != logicOf(name).grain()) {
          throw refused(
              "the pipeline no longer has the table " + name + " at the grain that it wrote",
              "undo with the pipeline file as it was");
        }
        parts.put(name, new Restoration(workspace, original.id(), spec, backups));
      } else if (changed.contains(name) && !someMayLack) {
        throw refused(
            "there is no backup of " + name + ": clean removed it, or the table has backup = false",
            "backfill with the old query, or pass --force to undo the other tables");
      } else if (changed.contains(name)) {
        notes.add(name + " has no backup, and stays as it is.");
      }
    }
    if (parts.isEmpty()) {
      throw original.request().stage() && original.isOpen()
          ? refused(
              "it is only staged, and has not touched a table",
              "drop it with: cancel " + original.id())
          : refused(
              changed.isEmpty() ? "it changed no row" : "none of its backups is left",
              "see status for the other backfills, or backfill with the old query");
    }
  }

  /** Refuses partitions rewritten since, except a rollup's, which can be computed again. */
  private List<Partition> rollupsRewritten(Ledger ledger, Restoration part, List<Partition> due) {
    Map<Boolean, List<Partition>> computable =
        due.stream()
            .filter(part::isRewritten)
            .collect(
                Collectors.partitioningBy(
                    partition ->
                        isRollup(part)
                            && ledger
                                .finished(part.name(), partition)
                                .filter(entry -> part.isOnRecord(partition, entry))
                                .isPresent()));
    List<Partition> others = requireNonNull(computable.get(false));
    if (!others.isEmpty() && !force) {
      throw refused(
          "%s of %s were rewritten since".formatted(Partition.fold(others), part.name()),
          "undo the later backfill first, or pass --force to replace those rows too");
    }
    return requireNonNull(computable.get(true));
  }

  /**
   * Today's query may not fit the columns that an undo brings back, so then nothing is recomputed.
   */
  private boolean isRollup(Restoration part) {
    return logicOf(part.name()).upstream().stream().anyMatch(parts::containsKey)
        && parts.values().stream().noneMatch(Restoration::isRebuild);
  }

  private void undo(
      TablePlan plan, List<Partition> rewritten, Request request, Journal journal, Tally tally) {
    Restoration part = part(plan);
    NavigableSet<Partition> recompute = new TreeSet<>(rewritten);
    recompute.addAll(outdatedInBackup(part, plan.partitions(), tally));
    List<Partition> restore =
        plan.partitions().stream().filter(partition -> !recompute.contains(partition)).toList();
    if (!restore.isEmpty()) {
      part.restore(restore, original.kind() == Header.Kind.UNDO, journal, tally);
    }
    if (!recompute.isEmpty()) {
      tally.note(
          "%s: %s had taken in later loads, so it is recomputed instead of put back."
              .formatted(part.name(), Partition.fold(recompute)));
      Tables bound = requireNonNull(tables);
      TablePlan work =
          bound
              .get(part.name())
              .model()
              .planOf(
                  recompute.stream()
                      .map(partition -> new TablePlan.Work(partition, Reason.UNDONE, false))
                      .toList(),
                  List.of());
      // Going back is as large a change as the one that was let through.
      Request waiving = request.toBuilder().acceptCheck("max-change").build();
      Planning planning =
          new Planning(
              waiving,
              bound,
              new Observer(workspace, bound),
              new Stage(workspace, journal.id()),
              new Plan(journal.id(), List.of(work), List.of()));
      new Execution(
              workspace,
              planning,
              journal,
              tally,
              new Pacer(workspace, Pace.DEFAULT),
              Header.State.FINISHED)
          .run();
    }
  }

  /**
   * The rollup's saved partitions that lack loads which their upstream tables, now put back, still
   * hold.
   */
  private Set<Partition> outdatedInBackup(Restoration part, List<Partition> due, Tally tally) {
    Map<Partition, Evidence> priors = new TreeMap<>();
    due.forEach(
        partition ->
            Optional.ofNullable(part.item(partition).prior())
                .filter(prior -> prior.logic().equals(logicOf(part.name()).fingerprint()))
                .ifPresent(prior -> priors.put(partition, prior)));
    if (!isRollup(part) || priors.isEmpty()) {
      return Set.of();
    }
    try {
      Tables bound = tables != null ? tables : new Tables(workspace, Selection.SCHEDULED);
      tables = bound;
      TableModel model = bound.get(part.name()).model();
      return model.logic().equals(logicOf(part.name()).fingerprint())
          ? new Observer(workspace, bound).changedUpstream(model, priors)
          : Set.of();
    } catch (BackfillException e) {
      tally.note(
          "%s is put back as it was, and may lack later loads. %s"
              .formatted(part.name(), workspace.describe(e)));
      return Set.of();
    }
  }

  private TablePlan planOf(Restoration part, List<Partition> partitions) {
    return new TablePlan(
        part.name(),
        logicOf(part.name()).grain(),
        null,
        List.of(),
        partitions.stream()
            .map(partition -> new TablePlan.Work(partition, Reason.UNDONE, false))
            .toList(),
        List.of());
  }

  private Restoration part(TablePlan plan) {
    return requireNonNull(parts.get(plan.table()));
  }

  private Header.TableLogic logicOf(String table) {
    return requireNonNull(original.tables().get(table));
  }

  private BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot undo " + original.id() + ".", cause + ".", wayOut + ".");
  }
}
