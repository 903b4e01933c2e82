package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.plan.Plan;
import dev.backfill.table.RowsChanged;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells the listener before numbers move, and how it ended. */
final class Announced {
  private Announced() {}

  static Result run(
      Workspace workspace,
      Plan plan,
      Listener.Action action,
      @Nullable String reason,
      Supplier<Result> work) {
    Listener listener = workspace.listener();
    listener.starting(plan, action, reason);
    Result result;
    try {
      result = work.get();
      if (workspace.ledger().isUndone(plan.id())) {
        String note =
            "%1$s was undone while it ran. Repeat `undo %1$s`, in case its last batch was written."
                .formatted(plan.id());
        result =
            Merged.of(result, new Result(plan.id(), result.status(), List.of(), List.of(note)));
      }
    } catch (Exception e) {
      listener.aborted(plan.id(), action, workspace.describe(e));
      // It is too late for a refusal, which promises that nothing was written.
      throw new BackfillException(
          e instanceof RowsChanged ? Status.OVERTAKEN : Status.FAILED,
          "The backfill " + plan.id() + " was cut short.",
          workspace.describe(e),
          "remove the cause, and repeat the command: finished partitions are not redone.",
          e);
    }
    listener.ended(result, action, reason);
    return result;
  }
}
