package dev.backfill.service;

import dev.backfill.ledger.Act;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import dev.backfill.run.Completion;
import org.jspecify.annotations.Nullable;

/** {@code approve}: a second person's word on a stage. */
record ApproveStage(Workspace at) {
  /** Returns what is left to do, in a sentence. */
  String run(String id, @Nullable String reason) {
    Act act = at.act(Act.Kind.APPROVE, reason);
    at.progress().apply(Transition.approve(at.pipeline(), id, act, at.caller().seen()));
    Approvals approvals = of(id);
    return "%s is approved by %s. ".formatted(id, act.user())
        + (approvals.waiting().isEmpty()
            ? "`publish " + id + "` moves it into the tables."
            : "It also needs the approval of " + approvals.wanted() + ".");
  }

  private Approvals of(String id) {
    Ledger ledger = at.progress().ledger();
    return new Approvals(at.pipeline(), ledger, ledger.require(id));
  }

  /** A suggested command, with {@code approve} in the place of a publish that would be refused. */
  String before(String next) {
    return next.startsWith("publish ") && !of(next.split(" ", -1)[1]).waiting().isEmpty()
        ? next.replaceFirst("publish", "approve")
        : next;
  }

  /** With a next step that will be accepted. */
  Completion guided(Completion done) {
    return new Completion(
        done.result(), done.action(), done.next().stream().map(this::before).toList());
  }
}
