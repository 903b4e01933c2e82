package dev.backfill.ledger;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Labelled;
import dev.backfill.api.Request;
import dev.backfill.time.Grain;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A backfill as a whole. The progress table holds a new copy for each change.
 *
 * @param scope the partitions it was given, by table, so that a resume on another day takes the
 *     same ones
 * @param tables what each table's logic was
 * @param undoes the backfill that an undo takes back
 * @param acts who did what, oldest first
 * @param beforeUndo the state that it returns to if its undo is undone
 * @param frozen what it changes in frozen periods
 */
public record BackfillRecord(
    String id,
    Kind kind,
    State state,
    String user,
    Instant startedAt,
    Request request,
    Map<String, List<Window>> scope,
    Map<String, TableLogic> tables,
    @Nullable String undoes,
    Targets setup,
    List<Act> acts,
    @Nullable State beforeUndo,
    List<FrozenChange> frozen) {

  /** What asked for it. */
  public enum Kind implements Labelled {
    MANUAL,
    SCHEDULED,
    REQUEST,
    UNDO,
    /** The waiting stage, in which nights collect what they would change in frozen periods. */
    RESTATEMENT;

    public Act.Kind firstAct(Request request) {
      return switch (this) {
        case UNDO -> Act.Kind.UNDO;
        case REQUEST -> Act.Kind.REQUEST;
        case MANUAL, SCHEDULED, RESTATEMENT -> request.stage() ? Act.Kind.STAGE : Act.Kind.RUN;
      };
    }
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

  /**
   * A table's logic when the backfill ran.
   *
   * @param measures each formula by name; absent in format 1
   * @param definition absent before format 3
   */
  public record TableLogic(
      String fingerprint,
      String text,
      Grain grain,
      Evaluation evaluation,
      List<String> upstream,
      List<String> checks,
      @Nullable Map<String, String> measures,
      @Nullable Definition definition) {}

  /** What an act asks for, before a {@link Transition} has joined it with the record. */
  public static BackfillRecord draft(
      String id,
      Kind kind,
      Act act,
      Request request,
      Map<String, List<Window>> scope,
      Map<String, TableLogic> tables,
      @Nullable String undoes,
      Targets setup) {
    return new BackfillRecord(
        id,
        kind,
        State.UNFINISHED,
        act.user(),
        act.at(),
        request,
        scope,
        tables,
        undoes,
        setup,
        List.of(),
        null,
        List.of());
  }

  public BackfillRecord in(State newState) {
    State former = newState != State.UNDONE ? null : state == State.UNDONE ? beforeUndo : state;
    return new BackfillRecord(
        id, kind, newState, user, startedAt, request, scope, tables, undoes, setup, acts, former,
        frozen);
  }

  public BackfillRecord with(Targets newSetup) {
    return new BackfillRecord(
        id,
        kind,
        state,
        user,
        startedAt,
        request,
        scope,
        tables,
        undoes,
        newSetup,
        acts,
        beforeUndo,
        frozen);
  }

  public BackfillRecord changing(List<FrozenChange> changes) {
    return new BackfillRecord(
        id,
        kind,
        state,
        user,
        startedAt,
        request,
        scope,
        tables,
        undoes,
        setup,
        acts,
        beforeUndo,
        changes);
  }

  public BackfillRecord after(List<Act> newActs) {
    List<Act> all = Stream.concat(acts.stream(), newActs.stream()).toList();
    return new BackfillRecord(
        id,
        kind,
        state,
        user,
        startedAt,
        request,
        scope,
        tables,
        undoes,
        setup,
        all,
        beforeUndo,
        frozen);
  }

  /** Taken up again as the draft says. The reason, waived checks and a stage's range stay. */
  BackfillRecord continuedAs(BackfillRecord draft) {
    Request.Builder merged = draft.request.toBuilder();
    request.acceptedChecks().forEach(merged::acceptCheck);
    if (draft.request.reason() == null && request.reason() != null) {
      merged.reason(request.reason());
    }
    Map<String, List<Window>> range =
        new LinkedHashMap<>(isOpen() && request.stage() ? scope : Map.of());
    draft.scope.forEach(
        (table, added) ->
            range.merge(
                table, added, (old, more) -> Windows.of(old).plus(Windows.of(more)).list()));
    Map<String, TableLogic> logic = new LinkedHashMap<>(tables);
    logic.putAll(draft.tables);
    return new BackfillRecord(
        id,
        kind,
        State.UNFINISHED,
        user,
        startedAt,
        merged.build(),
        range,
        logic,
        undoes,
        setup.continuedAs(draft.setup),
        acts,
        null,
        Stream.concat(
                frozen.stream()
                    .filter(earlier -> draft.frozen.stream().noneMatch(earlier::isOfSamePeriod)),
                draft.frozen.stream())
            .toList());
  }

  /** Its claims and staged partitions still count. */
  public boolean isOpen() {
    return state == State.UNFINISHED || state == State.STAGED;
  }

  /** A run under its id has something to take up or to close. */
  public boolean awaitsRun() {
    return isOpen() || state == State.QUEUED;
  }

  /** Someone has cancelled or undone it. */
  public boolean isCalledOff() {
    return state == State.CANCELLED || state == State.UNDONE;
  }
}
