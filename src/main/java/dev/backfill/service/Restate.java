package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundPlan;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.WaitingStage;
import dev.backfill.run.Completion;
import dev.backfill.run.Pacer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The end of a scheduled run: stages what it has withheld from frozen partitions. */
record Restate(Workspace at) {

  Completion after(Completion night, List<TableModel> tables, Pacer pacer) {
    WaitingStage stage = WaitingStage.of(at.ledger(), tables, at.clock().now()).orElse(null);
    if (stage == null || at.caller().stopRequested().getAsBoolean()) {
      return night;
    }
    try {
      return night.and(renew(stage, tables, pacer));
    } catch (BackfillException e) {
      return night.and(failed(stage, Status.FAILED, at.describe(e)));
    }
  }

  /** The result has no tables: a night's figures are of the rows that it wrote. */
  private Completion renew(WaitingStage stage, List<TableModel> tables, Pacer pacer) {
    String id = stage.id();
    BoundPlan bound = at.binder().plan(stage);
    BackfillRecord earlier = at.ledger().backfill(id).orElse(null);
    boolean wasComplete = earlier != null && earlier.state() == BackfillRecord.State.STAGED;
    Map<List<String>, Digest> before =
        wasComplete ? stage.changes(at.ledger(), tables, at.clock().now()) : Map.of();
    Result staged = new Result(id, Status.STAGED, List.of(), List.of());
    if (bound.plan().size() > 0 || (earlier != null && !wasComplete)) {
      staged =
          new RunBackfill(at)
              .launch(
                  bound,
                  Lifecycle.Command.RUN,
                  earlier,
                  BackfillRecord.Kind.RESTATEMENT,
                  at.loaded().flags().toRecord(at.pipeline()),
                  at.act(Act.Kind.STAGE, null),
                  pacer)
              .result();
    }
    if (staged.status() != Status.STAGED) {
      return failed(
          stage,
          staged.status(),
          staged.tables().stream()
              .flatMap(table -> table.partitions().stream())
              .flatMap(partition -> Stream.ofNullable(partition.error()))
              .findFirst()
              .orElse("The next night goes on with it."));
    }
    Map<List<String>, Digest> changes = stage.changes(at.ledger(), tables, at.clock().now());
    if (changes.isEmpty() && stage.mayBeDropped(at.ledger())) {
      new CancelBackfill(at).run(id, at.act(Act.Kind.CANCEL, "Nothing in it would move any more"));
      return Completion.idle(
          id,
          Action.RUN,
          "The stage %s is dropped, since nothing in it would move any more.".formatted(id));
    }
    if (!changes.equals(before)) {
      at.listener().on(new Event.Restated(staged));
    }
    Stream<String> waits =
        WaitingStage.open(at.ledger()).stream()
            .map(
                open ->
                    "Changes to frozen periods wait in the stage %s. Cancelling it declines them."
                        .formatted(id));
    return new Completion(
        new Result(
            id,
            Status.SUCCEEDED,
            List.of(),
            Stream.concat(staged.notes().stream(), waits).toList()),
        Action.RUN,
        WaitingStage.open(at.ledger()).flatMap(Lifecycle::next).stream().toList());
  }

  private Completion failed(WaitingStage stage, Status status, String cause) {
    String problem =
        "The changes to frozen periods could not all be staged as %s.".formatted(stage.id());
    if (status != Status.INCOMPLETE) {
      at.listener().on(new Event.ScheduleFailed(problem, cause));
    }
    return new Completion(
        new Result(stage.id(), status, List.of(), List.of(problem + " " + cause)),
        Action.RUN,
        List.of());
  }
}
