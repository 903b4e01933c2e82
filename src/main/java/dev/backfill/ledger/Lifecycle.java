package dev.backfill.ledger;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Labelled;
import java.util.Optional;

/** Which command may follow which: the whole state machine of a backfill, as one table. */
public final class Lifecycle {
  /** A command that names an existing backfill. {@code RUN} is a run under its id. */
  public enum Command implements Labelled {
    RUN,
    RESUME,
    PUBLISH,
    UNDO,
    CANCEL,
    APPROVE
  }

  /** A backfill's state, told apart by what kind of backfill it is, with the commands it takes. */
  enum Phase {
    QUEUED("it is only queued", "run resume cancel", "", "resume"),
    RUNNING("it was not run with --stage", "run resume undo cancel", "", "resume"),
    FINISHED("it is finished", "run undo", "resume", ""),
    CANCELLED("it is cancelled", "run resume undo", "cancel", "resume"),
    STAGING("its staging is not complete", "run resume undo cancel", "", "resume"),
    STAGED("it is staged", "run resume approve publish undo cancel", "", "publish"),
    PUBLISHED("that stage was published", "undo", "resume publish", ""),
    STAGE_CANCELLED("it is cancelled, and its stage is gone", "undo", "cancel", ""),
    UNDOING("it names an undo", "resume undo cancel", "", "resume"),
    UNDO_FINISHED("it names an undo, which is finished", "undo", "resume", ""),
    UNDO_CANCELLED("it names an undo", "resume undo", "cancel", "resume"),
    UNDONE("that backfill was undone", "", "undo", "");

    private final String inWords;
    private final String goAhead;
    private final String alreadyDone;
    private final String continuedBy;

    /**
     * @param goAhead the commands that have work to do
     * @param alreadyDone those that find nothing left to do; all others are refused
     */
    Phase(String inWords, String goAhead, String alreadyDone, String continuedBy) {
      this.inWords = inWords;
      this.goAhead = goAhead;
      this.alreadyDone = alreadyDone;
      this.continuedBy = continuedBy;
    }

    static Phase of(BackfillRecord backfill) {
      boolean undo = backfill.kind() == BackfillRecord.Kind.UNDO;
      boolean stage = backfill.request().stage();
      return switch (backfill.state()) {
        case QUEUED -> QUEUED;
        case UNFINISHED -> undo ? UNDOING : stage ? STAGING : RUNNING;
        case STAGED -> STAGED;
        case FINISHED -> undo ? UNDO_FINISHED : stage ? PUBLISHED : FINISHED;
        case CANCELLED -> undo ? UNDO_CANCELLED : stage ? STAGE_CANCELLED : CANCELLED;
        case UNDONE -> UNDONE;
      };
    }
  }

  private Lifecycle() {}

  /** Whether the command would have work to do. */
  public static boolean offers(Command command, BackfillRecord backfill) {
    return Phase.of(backfill).goAhead.contains(command.label());
  }

  /** True if the command has work to do, false if it has been done. Otherwise it is refused. */
  public static boolean admits(Command command, BackfillRecord backfill) {
    Phase phase = Phase.of(backfill);
    if (phase.goAhead.contains(command.label()) || phase.alreadyDone.contains(command.label())) {
      return phase.goAhead.contains(command.label());
    }
    String wayOut =
        command == Command.CANCEL && backfill.state() == BackfillRecord.State.FINISHED
            ? "take it back with: undo " + backfill.id()
            : command == Command.UNDO
                ? "drop it with: cancel " + backfill.id()
                : command == Command.RUN
                    ? "run with another --id"
                    : next(backfill)
                        .map(next -> "go on with: " + next)
                        .orElse("start a new backfill under another id");
    throw BackfillException.refused(
        (command == Command.RUN ? "Cannot go on under the id " : "Cannot " + command.label() + " ")
            + backfill.id()
            + ".",
        phase.inWords + ".",
        wayOut + ".");
  }

  /** The command that takes up what the backfill has left, without the pipeline's flags. */
  public static Optional<String> next(BackfillRecord backfill) {
    Phase phase = Phase.of(backfill);
    if (phase == Phase.STAGE_CANCELLED) {
      return Optional.of("run " + backfill.request().selection().asFlags() + " --stage");
    }
    return phase.continuedBy.isEmpty()
        ? Optional.empty()
        : Optional.of(phase.continuedBy + " " + backfill.id());
  }

  /** Why {@code clean} must leave a backfill's files, as the end of a sentence. */
  public static Optional<String> reasonToKeep(Ledger ledger, String id) {
    if (ledger.backfills().stream().anyMatch(undo -> undo.isOpen() && id.equals(undo.undoes()))) {
      return Optional.of("whose undo is unfinished");
    }
    return ledger
        .backfill(id)
        .filter(BackfillRecord::isOpen)
        .map(open -> "which is %s; cancel it to let go".formatted(open.state().label()));
  }
}
