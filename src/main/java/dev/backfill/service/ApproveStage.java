package dev.backfill.service;

import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import dev.backfill.state.ProgressStore;
import org.jspecify.annotations.Nullable;

/** {@code approve}: a second person's word on a stage. */
final class ApproveStage {
  private final Pipeline pipeline;
  private final ProgressStore progress;

  ApproveStage(Pipeline pipeline, ProgressStore progress) {
    this.pipeline = pipeline;
    this.progress = progress;
  }

  /** Returns what is left to do, in a sentence. */
  String run(String id, Act act, @Nullable String seen) {
    progress.apply(Transition.approve(pipeline, id, act, seen));
    Approvals approvals = of(id);
    return "%s is approved by %s. ".formatted(id, act.user())
        + (approvals.waiting().isEmpty()
            ? "`publish " + id + "` moves it into the tables."
            : "It also needs the approval of " + approvals.wanted() + ".");
  }

  private Approvals of(String id) {
    Ledger ledger = progress.ledger();
    return new Approvals(pipeline, ledger, ledger.require(id));
  }

  /** A suggested command, with {@code approve} in the place of a publish that would be refused. */
  String before(String next) {
    return next.startsWith("publish ") && !of(next.split(" ", -1)[1]).waiting().isEmpty()
        ? next.replaceFirst("publish", "approve")
        : next;
  }
}
