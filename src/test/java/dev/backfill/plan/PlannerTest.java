package dev.backfill.plan;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.testing.Backfills;
import dev.backfill.testing.MemoryProgress;
import dev.backfill.testing.Models;
import dev.backfill.time.Grain;
import dev.backfill.time.Reach;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Planner, schedule, staleness and ledger, on a daily table and its monthly rollup in January. */
class PlannerTest {
  private static final Digest ROWS = new Digest(1, 1);

  private final MemoryProgress progress = new MemoryProgress();
  private final Set<String> changedInputs = new HashSet<>();
  private final Set<String> overwritten = new HashSet<>();
  private String logic = "old";
  private List<InputModel> sources = List.of();
  private int rolling;
  private boolean guarded;
  private boolean rollupGuarded;
  private int today = 6;

  private static Instant start(int day) {
    return LocalDate.of(2024, 1, day).atStartOfDay(ZoneOffset.UTC).toInstant();
  }

  private Plan plan(Request.Builder request) {
    Pipeline pipeline =
        Models.pipeline(
            "tables.d { path = d, partition-column = p, sql = x, first-partition = 2024-01-01, rolling = "
                + rolling
                + ", approval.required = "
                + guarded
                + " }\ntables.m { path = m, partition-column = p, sql = x, grain = month, approval.required = "
                + rollupGuarded
                + " }");
    InputModel days =
        new InputModel("d", InputModel.Role.UPSTREAM, Grain.DAY, Reads.OWN_WINDOW, true, null);
    List<TableModel> tables =
        List.of(
            new TableModel(pipeline.tables().get("d"), ZoneOffset.UTC, logic, null, sources),
            new TableModel(pipeline.tables().get("m"), ZoneOffset.UTC, "old", null, List.of(days)));
    Observations observed =
        new Models.Observed(
            (table, partition) ->
                overwritten.contains(table + " " + partition) ? Digest.EMPTY : ROWS,
            changedInputs);
    return new Planner(
            pipeline, tables, progress.ledger(), observed, start(today), request.build(), "now")
        .plan();
  }

  private static List<String> work(Plan plan) {
    return plan.tables().stream()
        .flatMap(
            table ->
                table.work().stream()
                    .map(
                        work ->
                            table.table()
                                + work.partition().start().getDayOfMonth()
                                + " "
                                + work.reason().label()))
        .toList();
  }

  private void backfill(String id, BackfillRecord.Kind kind, BackfillRecord.State state) {
    Request.Builder request =
        state == BackfillRecord.State.STAGED
            ? Request.builder().full().stage()
            : Request.builder().full();
    progress.apply(ledger -> List.of(Backfills.draft(id, kind, request, null).in(state)));
  }

  private void record(
      String id, String table, Entry.Kind kind, Reason reason, boolean open, int... days) {
    Evidence evidence =
        kind == Entry.Kind.FAILED || kind == Entry.Kind.PENDING
            ? null
            : new Evidence(
                table.equals("d") ? logic : "old",
                table.equals("m")
                    ? Map.of("d", new InputMark("", "", null, List.of(), "", null, null, null))
                    : Map.of(),
                start(today),
                open,
                "",
                ROWS,
                ROWS,
                Impact.NONE);
    progress.append(
        ledger ->
            new ProgressStore.Append(
                List.of(),
                IntStream.of(days)
                    .mapToObj(
                        day ->
                            new Entry(
                                id,
                                table,
                                "2024-01-0" + day,
                                kind,
                                reason,
                                start(today),
                                start(today),
                                null,
                                evidence))
                    .toList()));
  }

  private void built(int... days) {
    record("history", "d", Entry.Kind.SUCCESS, Reason.MISSING, false, days);
    record("history", "m", Entry.Kind.SUCCESS, Reason.MISSING, false, 1);
  }

  @Test
  void eachPartitionGetsTheFirstReasonThatHoldsAndTheRollupFollows() {
    today = 9;
    built(1, 2, 3);
    logic = "new";
    built(4, 5, 6);
    record("history", "d", Entry.Kind.SUCCESS, Reason.MISSING, true, 7);
    record("x", "d", Entry.Kind.FAILED, Reason.FORCED, false, 1);
    record("x", "d", Entry.Kind.UNDONE, Reason.UNDONE, false, 2);
    changedInputs.addAll(List.of("d 2024-01-03", "d 2024-01-04"));
    overwritten.addAll(List.of("d 2024-01-04", "d 2024-01-05"));

    assertThat(work(plan(days("01-01", "01-08"))))
        .containsExactly(
            "d1 failed",
            "d2 undone",
            "d3 logic-changed",
            "d4 input-changed",
            "d5 target-changed",
            "d7 was-open",
            "d8 missing",
            "m1 input-changed");
    assertThat(work(plan(days("01-06", "01-06")))).isEmpty();
    assertThat(work(plan(days("01-06", "01-06").tables("d").noDownstream().force())))
        .containsExactly("d6 forced");
  }

  @Test
  void theScheduledRunCatchesUpRedoesTheRollingWindowAndOnlyReportsOlderChanges() {
    assertThatThrownBy(() -> plan(Request.builder()))
        .hasMessageContaining("Cannot run without a selection");
    built(1, 2, 3, 4);
    rolling = 3;
    changedInputs.addAll(List.of("d 2024-01-02", "d 2024-01-03"));

    Plan plan = plan(Request.builder());

    assertThat(work(plan)).containsExactly("d3 input-changed", "d5 missing", "m1 input-changed");
    assertThat(plan.notes())
        .singleElement()
        .asString()
        .contains("stale (input-changed)", "2024-01-02");
  }

  @Test
  void aTableThatReadsAllIsBroughtUpToDateButNotToNewLogic() {
    sources =
        List.of(new InputModel("s", InputModel.Role.SOURCE, Grain.DAY, Reads.ALL, true, null));
    built(1);
    logic = "new";
    built(2, 3, 4, 5);
    record("x", "d", Entry.Kind.UNDONE, Reason.UNDONE, false, 3);
    assertThat(work(plan(Request.builder()))).isEmpty();

    changedInputs.addAll(List.of("d 2024-01-01", "d 2024-01-02"));
    assertThat(work(plan(Request.builder())))
        .containsExactly("d2 input-changed", "d3 undone", "m1 input-changed");
  }

  @Test
  void approvalGuardsOtherLogicAndOtherJobsRowsButNotLateDataOrEmptyDays() {
    guarded = true;
    built(1);
    logic = "new";
    built(2, 3);
    changedInputs.add("d 2024-01-02");
    overwritten.add("d 2024-01-05");

    assertThat(plan(days("01-01", "01-05")).unapproved())
        .singleElement()
        .asString()
        .contains("2024-01-01, 2024-01-04 would change");
    assertThat(plan(days("01-01", "01-05").stage()).unapproved()).isEmpty();
    assertThat(plan(days("01-02", "01-03")).unapproved()).isEmpty();
    assertThat(plan(days("01-02", "01-03").force()).unapproved())
        .singleElement()
        .asString()
        .contains("2024-01-03 would change");
  }

  @Test
  void aGuardedRollupTakesLateDataButNotItsUpstreamsNewLogic() {
    rollupGuarded = true;
    built(1);
    logic = "new";
    built(2);
    changedInputs.add("d 2024-01-02");

    assertThat(plan(days("01-02", "01-02")).unapproved()).isEmpty();
    assertThat(plan(days("01-01", "01-01")).unapproved())
        .singleElement()
        .asString()
        .startsWith("d requires approval for the sake of m");
  }

  @Test
  void theScheduledRunHoldsNewLogicThatWouldReachAGuardedRollupLater() {
    built(1, 2, 3);
    rolling = 5;
    logic = "new";
    overwritten.addAll(List.of("d 2024-01-04", "d 2024-01-05"));
    assertThat(work(plan(Request.builder()))).contains("d1 logic-changed");

    rollupGuarded = true;
    Plan plan = plan(Request.builder());
    assertThat(work(plan)).containsExactly("d4 missing", "d5 missing", "m1 input-changed");
    assertThat(plan.unapproved()).isEmpty();
    assertThat(plan.notes())
        .anyMatch(note -> note.startsWith("d: 2024-01-01") && note.contains("needs approval"));
  }

  @Test
  void theScheduledRunLeavesWhatIsClaimedOrUndone() {
    built(1, 2, 3);
    rolling = 5;
    record("x", "d", Entry.Kind.UNDONE, Reason.UNDONE, false, 2);
    backfill("manual", BackfillRecord.Kind.MANUAL, BackfillRecord.State.UNFINISHED);
    record("manual", "d", Entry.Kind.PENDING, Reason.MISSING, false, 4);

    Plan plan = plan(Request.builder());
    assertThat(work(plan)).containsExactly("d5 missing", "m1 input-changed");
    assertThat(plan.notes())
        .anyMatch(note -> note.contains("2024-01-04 left alone") && note.contains("resume manual"));

    backfill("manual", BackfillRecord.Kind.MANUAL, BackfillRecord.State.CANCELLED);
    assertThat(work(plan(Request.builder()))).contains("d4 missing");
  }

  @Test
  void aStageHoldsBackItsNewLogicButNoLoad() {
    built(1, 2, 3);
    rolling = 5;
    logic = "new";
    backfill("fix", BackfillRecord.Kind.MANUAL, BackfillRecord.State.STAGED);
    record("fix", "d", Entry.Kind.STAGED, Reason.LOGIC_CHANGED, false, 1, 2, 3, 4);
    record("fix", "m", Entry.Kind.STAGED, Reason.INPUT_CHANGED, false, 1);

    Plan plan = plan(Request.builder());

    assertThat(work(plan)).containsExactly("d4 missing", "d5 missing", "m1 input-changed");
    assertThat(plan.notes())
        .anyMatch(
            note -> note.contains("2024-01-01..2024-01-03 left alone: staged by fix (publish fix"));
  }

  @Test
  void aFailureIsRetriedUntilItsBackfillIsCancelledEvenIfTheScheduleHasFailedOnItToo() {
    built(1, 2, 3, 4, 5);
    backfill("old", BackfillRecord.Kind.MANUAL, BackfillRecord.State.UNFINISHED);
    record("old", "d", Entry.Kind.FAILED, Reason.FORCED, false, 1);
    backfill("nightly", BackfillRecord.Kind.SCHEDULED, BackfillRecord.State.UNFINISHED);
    record("nightly", "d", Entry.Kind.FAILED, Reason.FAILED, false, 1);
    assertThat(work(plan(Request.builder()))).containsExactly("d1 failed", "m1 input-changed");

    backfill("old", BackfillRecord.Kind.MANUAL, BackfillRecord.State.CANCELLED);
    assertThat(work(plan(Request.builder()))).isEmpty();
  }

  @Test
  void aFailedDayThatHasPassedItsSourcesRetentionNoLongerStopsTheLoads() {
    built(2, 3, 4);
    backfill("nightly", BackfillRecord.Kind.SCHEDULED, BackfillRecord.State.UNFINISHED);
    record("nightly", "d", Entry.Kind.FAILED, Reason.MISSING, false, 1);
    sources =
        List.of(
            new InputModel(
                "s",
                InputModel.Role.SOURCE,
                Grain.DAY,
                Reads.OWN_WINDOW,
                true,
                new Reach(3, ChronoUnit.DAYS)));

    Plan plan = plan(Request.builder());

    assertThat(work(plan)).containsExactly("d5 missing", "m1 input-changed");
    assertThat(plan.notes())
        .anyMatch(
            note -> note.contains("2024-01-01 left alone") && note.contains("cancel nightly"));
  }

  @Test
  void aRequestsFailureIsLeftToThatRequest() {
    built(1, 2, 3, 4, 5);
    backfill("later", BackfillRecord.Kind.REQUEST, BackfillRecord.State.UNFINISHED);
    record("later", "d", Entry.Kind.FAILED, Reason.FORCED, false, 1);

    assertThat(work(plan(Request.builder()))).isEmpty();
  }
}
