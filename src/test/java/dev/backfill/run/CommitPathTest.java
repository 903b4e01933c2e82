package dev.backfill.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Outcome;
import dev.backfill.api.Status;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.BackfillRecord;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Single orders of events that {@link ModelTest} cannot judge, each ordered by hand. No Spark. */
class CommitPathTest {
  private final MemoryWorld world = new MemoryWorld();

  private static World.Run run(String id, int version, Integer... days) {
    return new World.Run(id, "revenue", version, List.of(days), false, 1, false);
  }

  private Status finish(World.Run run) {
    return world.run(run, Listener.SILENT).result().status();
  }

  private static SteppedCommand pausedAt(Step step, Function<Listener, Completion> command) {
    SteppedCommand stepped = new SteppedCommand(command);
    assertThat(
            stepped
                .steps()
                .anyMatch(
                    event -> event instanceof Event.StepReached reached && reached.step() == step))
        .isTrue();
    return stepped;
  }

  private static Status finish(SteppedCommand command) {
    command.steps().forEach(event -> {});
    return command.completion().result().status();
  }

  private List<Long> day(int day) {
    return world.rows("revenue").get(day);
  }

  @Test
  void aRunWritesNothingThatALaterRunHasClaimed() {
    SteppedCommand earlier =
        pausedAt(Step.CHECKED, listener -> world.run(run("a", 1, 1), listener));
    pausedAt(Step.CLAIMED, listener -> world.run(run("b", 2, 1), listener)).kill();

    assertThat(finish(earlier)).isEqualTo(Status.OVERTAKEN);
    assertThat(day(1)).containsExactly(1L);
  }

  @Test
  void theLaterClaimReplacesACommitThatTheEarlierRunHadBegun() {
    SteppedCommand earlier =
        pausedAt(Step.BACKED_UP, listener -> world.run(run("a", 1, 1), listener));
    SteppedCommand later = pausedAt(Step.CHECKED, listener -> world.run(run("b", 2, 1), listener));

    assertThat(List.of(finish(earlier), finish(later)))
        .containsExactly(Status.OVERTAKEN, Status.SUCCEEDED);
    assertThat(earlier.completion().result().table("revenue").count(Outcome.WRITTEN)).isOne();
    assertThat(day(1)).containsExactly(201L);
  }

  @Test
  void aCommitWithoutOurTokenIsAnotherJobsEvenIfItNamesABackfillAndWritesItsRows() {
    pausedAt(Step.BACKED_UP, listener -> world.run(run("a", 1, 1), listener)).kill();
    SteppedCommand later = pausedAt(Step.CHECKED, listener -> world.run(run("b", 2, 1), listener));
    world.table().overwrite(1, List.of(101L), "backfill a " + UUID.randomUUID());

    assertThat(finish(later)).isEqualTo(Status.OVERTAKEN);
    assertThat(day(1)).containsExactly(101L);
  }

  @Test
  void aCommitThatGotNoAnswerKeepsItsBackupInCaseItStillLands() {
    world.failNextCommit("revenue", World.Fault.NO_ANSWER_AND_LOST);
    assertThat(finish(run("a", 1, 1))).isEqualTo(Status.FAILED);
    world.table().overwrite(1, List.of(101L), world.table().backups("a").get(0).token());

    world.undo("a", false, null, Listener.SILENT);
    assertThat(day(1)).containsExactly(1L);
  }

  @Test
  void undoRefusesRewrittenRowsUnlessForcedAndAMissingBackupEvenThen() {
    finish(run("a", 1, 1, 2));
    world.appendAsAnotherJob("revenue", 1, 777);
    assertThatThrownBy(() -> world.undo("a", false, null, Listener.SILENT))
        .hasMessageContaining("2024-01-01 of revenue were rewritten");

    world.table().discard("a", world.table().backups("a").get(1));
    assertThatThrownBy(() -> world.undo("a", true, null, Listener.SILENT))
        .hasMessageContaining("2024-01-02 in revenue is missing");
  }

  @Test
  void anUndoAlsoTakesBackWhatTheRunFinishedWhileItWasPlanned() {
    SteppedCommand run =
        pausedAt(Step.RECORDED, listener -> world.run(run("a", 1, 1, 2), listener));
    SteppedCommand undo = new SteppedCommand(listener -> world.undo("a", false, null, listener));
    assertThat(undo.step()).isInstanceOf(Event.Started.class);

    assertThat(List.of(finish(run), finish(undo))).containsOnly(Status.SUCCEEDED);
    assertThat(List.of(day(1), day(2))).containsExactly(List.of(1L), List.of(2L));
  }

  @Test
  void aBackfillStandsAgainWhenAnUndoThatWroteNothingIsCancelled() {
    finish(run("a", 1, 1));
    world.failNextCommit("revenue", World.Fault.REJECTED);
    assertThat(world.undo("a", false, null, Listener.SILENT).result().status())
        .isEqualTo(Status.FAILED);

    world.cancel("undo-a");

    assertThat(world.ledger().require("a").state()).isEqualTo(BackfillRecord.State.FINISHED);
    world.undo("a", false, null, Listener.SILENT);
    assertThat(day(1)).containsExactly(1L);
  }

  @Test
  void aRunThatWasUndoneWritesNoFurtherBatch() {
    finish(run("a", 1, 1));
    SteppedCommand run = pausedAt(Step.CHECKED, listener -> world.run(run("a", 1, 2), listener));
    world.undo("a", false, null, Listener.SILENT);

    assertThat(finish(run)).isEqualTo(Status.OVERTAKEN);
    assertThat(day(2)).containsExactly(2L);
    assertThat(run.completion().next()).containsExactly("undo a");
  }

  @Test
  void aBackfillIsNotFinishedWhileASecondCommandUnderItsIdHasWorkLeft() {
    SteppedCommand first = pausedAt(Step.CLAIMED, listener -> world.run(run("a", 1, 1), listener));
    pausedAt(Step.CLAIMED, listener -> world.run(run("a", 1, 2), listener)).kill();

    assertThat(finish(first)).isEqualTo(Status.SUCCEEDED);
    assertThat(world.ledger().require("a").state()).isEqualTo(BackfillRecord.State.UNFINISHED);
  }

  @Test
  void aTrialInASandboxLeavesTheRealTablesRecordAlone() {
    finish(run("a", 1, 1));
    world.run(new World.Run("trial", "sandbox", 2, List.of(1), false, 1, false), Listener.SILENT);

    assertThat(world.run(run("again", 1, 1), Listener.SILENT).result().notes())
        .containsExactly("up to date");
  }

  @Test
  void aPublishThatWasCancelledPointsToARunThatWorks() {
    world.run(new World.Run("a", "revenue", 1, List.of(1), true, 1, false), Listener.SILENT);
    SteppedCommand publish = pausedAt(Step.CLAIMED, listener -> world.publish("a", null, listener));
    world.cancel("a");

    assertThat(finish(publish)).isEqualTo(Status.INCOMPLETE);
    assertThat(publish.completion().next()).containsExactly("run --dates 2024-01-01 --stage");
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAIMED", "BACKED_UP", "COMMITTED"})
  void theLaterClaimWinsAtAnyStepOfTheEarlierRun(Step step) {
    SteppedCommand earlier = pausedAt(step, listener -> world.run(run("a", 1, 1), listener));

    assertThat(List.of(finish(run("b", 2, 1)), finish(earlier)))
        .containsExactly(Status.SUCCEEDED, Status.OVERTAKEN);
    assertThat(day(1)).containsExactly(201L);
  }

  @Test
  void aCommitThatLandsAfterItsUndoIsTakenBackWhenTheUndoIsRepeated() {
    finish(run("a", 1, 1));
    SteppedCommand run = pausedAt(Step.BACKED_UP, listener -> world.run(run("a", 1, 2), listener));
    world.undo("a", false, null, Listener.SILENT);

    assertThat(finish(run)).isEqualTo(Status.OVERTAKEN);
    assertThat(day(2)).containsExactly(102L);
    world.undo("a", false, null, Listener.SILENT);
    assertThat(List.of(day(1), day(2))).containsExactly(List.of(1L), List.of(2L));

    finish(run("same-fix-again", 1, 1, 2));
    assertThat(world.undo("a", false, null, Listener.SILENT).result().notes())
        .containsExactly("a is already undone.");
  }

  @Test
  void afterAChainOfUndosTheFixCanStillBeTakenBack() {
    finish(run("fix", 1, 1));
    String last = "fix";
    for (int depth = 1; depth <= 4; depth++) {
      last = world.undo(last, false, null, Listener.SILENT).result().id();
      boolean stands = depth % 2 == 0;
      assertThat(day(1)).containsExactly(stands ? 101L : 1L);
      assertThat(world.ledger().require("fix").state())
          .isEqualTo(stands ? BackfillRecord.State.FINISHED : BackfillRecord.State.UNDONE);
    }

    world.undo("fix", false, null, Listener.SILENT);
    assertThat(day(1)).containsExactly(1L);
  }
}
