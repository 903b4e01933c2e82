package dev.backfill.ledger;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command's change to the backfills on record. It is applied to the newest ledger, in the same
 * append that stores the outcome, so no other command can come between the check and the change.
 */
public interface Transition {
  /**
   * The records to append, with the command's own backfill last. Throws if it is refused by now.
   */
  List<BackfillRecord> applyTo(Ledger ledger);

  static Transition queue(BackfillRecord draft, Act act) {
    return ledger -> {
      if (ledger.backfill(draft.id()).isPresent()) {
        throw BackfillException.refused(
            "Cannot queue a request as " + draft.id() + ".",
            "a backfill has that id.",
            "choose another --id.");
      }
      return List.of(joined(null, draft, act).in(BackfillRecord.State.QUEUED));
    };
  }

  /**
   * A run or a resume.
   *
   * @param seen the backfill as it was when the work was planned, if it existed
   */
  static Transition run(
      Lifecycle.Command command, @Nullable BackfillRecord seen, BackfillRecord draft, Act act) {
    return ledger -> {
      BackfillRecord current = ledger.backfill(draft.id()).orElse(null);
      if (current != null) {
        requireGoingOn(command, seen, current);
        if (current.request().stage() != draft.request().stage()) {
          throw BackfillException.refused(
              "Cannot go on under the id " + current.id() + ".",
              "that backfill began "
                  + (current.request().stage() ? "with" : "without")
                  + " --stage.",
              "choose another --id, or go on with: "
                  + Lifecycle.next(current).orElse("status")
                  + ".");
        }
        requireSamePart(current, draft.request().selection());
        current.setup().requireSame(current.id(), draft.setup().tables());
      }
      return List.of(joined(current, draft, act));
    };
  }

  /** Ends the earlier scheduled runs whose work has been done or taken over by now. */
  static Transition finishNightsBefore(String id) {
    return ledger ->
        ledger.backfills().stream()
            .filter(
                night ->
                    night.kind() == BackfillRecord.Kind.SCHEDULED
                        && night.isOpen()
                        && !night.id().equals(id)
                        && !ledger.hasWorkLeft(night))
            .map(night -> night.in(BackfillRecord.State.FINISHED))
            .toList();
  }

  /** The backfill stays staged until its last table is published. */
  static Transition publish(BackfillRecord seen, List<Act> acts) {
    return ledger -> {
      BackfillRecord current = ledger.backfill(seen.id()).orElseThrow();
      requireGoingOn(Lifecycle.Command.PUBLISH, seen, current);
      if (!current.acts().equals(seen.acts())) {
        throw changedMeanwhile(seen.id(), "the stage may no longer be the one that was looked at");
      }
      return List.of(current.after(acts));
    };
  }

  /** {@code seen} is the stamp of the stage that the user looked at, if that is known. */
  static Transition approve(Pipeline pipeline, String id, Act act, @Nullable String seen) {
    return ledger -> {
      BackfillRecord current = ledger.backfill(id).orElseThrow();
      Lifecycle.admits(Lifecycle.Command.APPROVE, current);
      Approvals approvals = new Approvals(pipeline, ledger, current);
      if (seen != null && !seen.equals(approvals.stamp())) {
        throw PreviewStamp.changed("approve " + id, "it was staged again");
      }
      approvals
          .objectionTo(act.user())
          .ifPresent(
              objection -> {
                throw BackfillException.refused(
                    "Cannot approve " + id + ".",
                    objection,
                    "ask someone else. On a cluster, name yourself in BACKFILL_USER.");
              });
      return approvals.valid().stream()
              .anyMatch(earlier -> earlier.user().equalsIgnoreCase(act.user()))
          ? List.of()
          : List.of(current.after(List.of(act.approving(approvals.stamp()))));
    };
  }

  static Transition undo(BackfillRecord draft, Act act) {
    return ledger -> {
      BackfillRecord target = ledger.backfill(requireNonNull(draft.undoes())).orElseThrow();
      List<BackfillRecord> changed = takenBack(ledger, target, act);
      changed.removeIf(relative -> relative.id().equals(draft.id()));
      BackfillRecord current = ledger.backfill(draft.id()).orElse(null);
      if (current != null && !target.id().equals(current.undoes())) {
        throw changedMeanwhile(draft.id(), "another backfill took that id");
      }
      changed.add(joined(current, draft, act));
      return changed;
    };
  }

  /** An undo that has written nothing is taken back whole, since its target still stands. */
  static Transition cancel(String id, Act act, boolean hasWritten) {
    return ledger -> {
      BackfillRecord current = ledger.backfill(id).orElseThrow();
      if (!Lifecycle.admits(Lifecycle.Command.CANCEL, current)) {
        return List.of();
      }
      return current.undoes() != null
              && !hasWritten
              && ledger.unfinishedUndos(current).equals(List.of(current))
          ? takenBack(ledger, current.in(BackfillRecord.State.FINISHED), act)
          : List.of(current.in(BackfillRecord.State.CANCELLED).after(List.of(act)));
    };
  }

  /**
   * Undos alternate between taking a backfill back and putting it in place again. So along with the
   * target, every backfill of its family that had the same effect is undone, and those with the
   * opposite one stand again.
   */
  private static List<BackfillRecord> takenBack(Ledger ledger, BackfillRecord target, Act act) {
    List<BackfillRecord> changed = new ArrayList<>();
    for (BackfillRecord relative : ledger.familyOf(target)) {
      boolean isUndone = relative.state() == BackfillRecord.State.UNDONE;
      if (relative.id().equals(target.id())) {
        changed.add(target.in(BackfillRecord.State.UNDONE).after(List.of(act)));
      } else if (isUndone != (ledger.takesBack(relative) == ledger.takesBack(target))) {
        changed.add(
            relative.in(
                isUndone
                    ? requireNonNullElse(relative.beforeUndo(), BackfillRecord.State.FINISHED)
                    : BackfillRecord.State.UNDONE));
      }
    }
    return changed;
  }

  private static void requireGoingOn(
      Lifecycle.Command command, @Nullable BackfillRecord seen, BackfillRecord current) {
    boolean wasCalledOffSince = current.isCalledOff() && !current.equals(seen);
    if (wasCalledOffSince || !Lifecycle.admits(command, current)) {
      throw changedMeanwhile(current.id(), "it is " + current.state().label() + " by now");
    }
  }

  /** What is staged or half done under one condition must not be finished under another. */
  private static void requireSamePart(BackfillRecord current, Selection asked) {
    Selection begun = current.request().selection();
    if (current.state() != BackfillRecord.State.FINISHED
        && !Stream.concat(begun.tables().stream(), asked.tables().stream())
            .allMatch(table -> begun.partOf(table).equals(asked.partOf(table)))) {
      throw BackfillException.refused(
          "Cannot go on under the id " + current.id() + ".",
          "that backfill began with another --where or --columns: " + begun.asFlags() + ".",
          "choose another --id, or go on with: " + Lifecycle.next(current).orElse("status") + ".");
    }
  }

  private static BackfillException changedMeanwhile(String id, String how) {
    return BackfillException.refused(
        "Cannot go on with " + id + ".",
        "another command came first: " + how + ".",
        "see where it stands with: status " + id + ".");
  }

  /** The draft on top of what is on record, with the act and each waiver that is new. */
  private static BackfillRecord joined(
      @Nullable BackfillRecord current, BackfillRecord draft, Act act) {
    List<Act> acts = new ArrayList<>(List.of(act));
    waivers(draft)
        .filter(name -> current == null || waivers(current).noneMatch(name::equals))
        .forEach(name -> acts.add(act.waiving(name)));
    return (current == null ? draft : current.continuedAs(draft)).after(acts);
  }

  private static Stream<String> waivers(BackfillRecord backfill) {
    return Stream.concat(
        backfill.request().acceptedChecks().stream(),
        backfill.request().allowEmpty() ? Stream.of("allow-empty") : Stream.empty());
  }
}
