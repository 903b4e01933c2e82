package dev.backfill.ledger;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Labelled;
import dev.backfill.api.Request;
import dev.backfill.time.Grain;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A backfill as a whole. The progress table holds a new copy for each change of state.
 *
 * @param scope the partitions it was given, by table, so that a resume on another day takes the
 *     same ones
 * @param tables what each table's logic was
 * @param undoes the backfill that an undo takes back
 */
public record Header(
    String id,
    Kind kind,
    State state,
    String user,
    Instant startedAt,
    Request request,
    Map<String, List<Window>> scope,
    Map<String, TableLogic> tables,
    @Nullable String undoes) {

  /** What asked for it. */
  public enum Kind implements Labelled {
    MANUAL,
    SCHEDULED,
    REQUEST,
    UNDO
  }

  /** The {@code status} column. */
  public enum State implements Labelled {
    QUEUED,
    UNFINISHED,
    STAGED,
    FINISHED,
    CANCELLED,
    UNDONE
  }

  /** A table's logic when the backfill ran. */
  public record TableLogic(
      String fingerprint,
      String text,
      Grain grain,
      Evaluation evaluation,
      List<String> upstream,
      List<String> checks) {}

  public Header in(State newState) {
    return new Header(id, kind, newState, user, startedAt, request, scope, tables, undoes);
  }

  /** Its claims and staged partitions still count. */
  public boolean isOpen() {
    return state == State.UNFINISHED || state == State.STAGED;
  }
}
