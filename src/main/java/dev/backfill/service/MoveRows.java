package dev.backfill.service;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.run.Completion;
import dev.backfill.run.Publish;
import dev.backfill.run.undo.StoredUndoTables;
import dev.backfill.run.undo.Undo;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code publish} and {@code undo}, which move rows that are ready, and which have a dry run. */
record MoveRows(Workspace at) {
  Completion publish(BackfillRecord stage, @Nullable String reason, boolean dryRun) {
    Act act = at.act(Act.Kind.PUBLISH, reason);
    return previewed(
        "publish",
        stage,
        dryRun,
        only ->
            new Publish(at.pipeline(), at.progress(), at.launcher(), at.clock().now(), stage)
                .run(
                    () -> at.toRun(at.binder().ofStage(stage)), act, at.pacer(Pace.DEFAULT), only));
  }

  Completion undo(BackfillRecord original, Request request, Act act, boolean dryRun) {
    return previewed(
        "undo",
        original,
        dryRun,
        only ->
            new Undo<>(
                    at.pipeline(),
                    at.progress(),
                    at.launcher(),
                    at.clock().now(),
                    at.pacer(request.pace()),
                    new StoredUndoTables(
                        original,
                        at.pipeline(),
                        at.format(),
                        at.folders(),
                        at.progress(),
                        at.binder(),
                        at::toRun))
                .run(original, request, act, only));
  }

  /** Runs the command, if its dry run still shows what the caller saw. */
  private Completion previewed(
      String name, BackfillRecord backfill, boolean dryRun, Function<Boolean, Completion> command) {
    // A dry run never reaches the launcher, which explains all others.
    Function<Boolean, Completion> explained =
        command.andThen(
            done ->
                done.result().status() != Status.PLANNED
                    ? done
                    : new Completion(
                        at.explainer().afterCommand(done.result(), backfill),
                        done.action(),
                        done.next()));
    PreviewStamp.require(
        at.caller().seen(),
        () -> PreviewStamp.stampOfDryRun(explained.apply(true).result()),
        name + " " + backfill.id());
    return explained.apply(dryRun);
  }
}
