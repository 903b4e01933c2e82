package dev.backfill.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.config.Location;
import dev.backfill.testing.Backfills;
import dev.backfill.testing.MemoryProgress;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LifecycleTest {
  private final MemoryProgress progress = new MemoryProgress();

  private static BackfillRecord header(String kind, BackfillRecord.State state) {
    Request.Builder request =
        kind.equals("stage") ? Request.builder().full().stage() : Request.builder().full();
    return Backfills.draft(
            "x",
            kind.equals("undo") ? BackfillRecord.Kind.UNDO : BackfillRecord.Kind.MANUAL,
            request,
            null)
        .in(state);
  }

  private static String verdict(Lifecycle.Command command, BackfillRecord header) {
    try {
      return Lifecycle.admits(command, header) ? "go" : "done";
    } catch (BackfillException e) {
      assertThat(e.status()).isEqualTo(Status.REFUSED);
      return "no";
    }
  }

  /**
   * The verdicts are for run, resume, publish, undo and cancel. Only what is staged can be
   * approved.
   */
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
      run,   QUEUED,     go go no no go,     resume x
      run,   UNFINISHED, go go no go go,     resume x
      run,   FINISHED,   go done no go no,
      run,   CANCELLED,  go go no go done,   resume x
      run,   UNDONE,     no no no done no,
      stage, UNFINISHED, go go no go go,     resume x
      stage, STAGED,     go go go go go,     publish x
      stage, FINISHED,   no done done go no,
      stage, CANCELLED,  no no no go done,   run --full --stage
      undo,  UNFINISHED, no go no go go,     resume x
      undo,  FINISHED,   no done no go no,
      undo,  CANCELLED,  no go no go done,   resume x
      """)
  void eachStateTakesItsCommandsAndPointsToOneThatItTakes(
      String kind, BackfillRecord.State state, String verdicts, String next) {
    BackfillRecord header = header(kind, state);
    assertThat(Stream.of(Lifecycle.Command.values()).map(command -> verdict(command, header)))
        .containsExactly(
            (verdicts + (state == BackfillRecord.State.STAGED ? " go" : " no")).split(" ", -1));
    assertThat(Lifecycle.next(header).orElse(null)).isEqualTo(next);
  }

  private BackfillRecord begin(String id, Request.Builder request) {
    BackfillRecord seen = progress.ledger().backfill(id).orElse(null);
    progress.apply(
        Transition.run(
            Lifecycle.Command.RUN,
            seen,
            Backfills.draft(id, BackfillRecord.Kind.MANUAL, request, null),
            Backfills.act(Act.Kind.RUN)));
    return progress.ledger().require(id);
  }

  private void undo(String target, String id) {
    progress.apply(
        Transition.undo(
            Backfills.draft(id, BackfillRecord.Kind.UNDO, Request.builder(), target),
            Backfills.act(Act.Kind.UNDO)));
    progress.apply(ledger -> List.of(ledger.require(id).in(BackfillRecord.State.FINISHED)));
  }

  private List<String> undone() {
    return progress.ledger().backfills().stream()
        .map(BackfillRecord::id)
        .filter(progress.ledger()::isUndone)
        .sorted()
        .toList();
  }

  @Test
  void undosAlternateAlongTheirChainAndAHalfDoneBackfillComesBackHalfDone() {
    begin("fix", Request.builder().full());
    begin("other", Request.builder().full());
    undo("fix", "u1");
    undo("u1", "u2");
    assertThat(progress.ledger().require("fix").state()).isEqualTo(BackfillRecord.State.UNFINISHED);
    undo("u2", "u3");
    assertThat(undone()).containsExactly("fix", "u2");
    undo("u3", "u4");
    assertThat(undone()).containsExactly("u1", "u3");
    undo("fix", "u5");
    assertThat(undone()).containsExactly("fix", "u2", "u4");
  }

  @Test
  void aCancelBetweenPlanningAndClaimingIsNotOverwritten() {
    progress.apply(Backfills.queue("later"));
    BackfillRecord planned = progress.ledger().require("later");
    progress.apply(Transition.cancel("later", Backfills.act(Act.Kind.CANCEL), false));

    assertThatThrownBy(
            () ->
                progress.apply(
                    Transition.run(
                        Lifecycle.Command.RESUME, planned, planned, Backfills.act(Act.Kind.RUN))))
        .hasMessageContaining("it is cancelled by now");
  }

  @Test
  void aStageThatWasTakenUpAgainSinceItWasLookedAtIsNotPublished() {
    BackfillRecord lookedAt =
        begin("fix", Request.builder().full().stage()).in(BackfillRecord.State.STAGED);
    begin("fix", Request.builder().full().stage());
    progress.apply(ledger -> List.of(ledger.require("fix").in(BackfillRecord.State.STAGED)));

    assertThatThrownBy(() -> progress.apply(Transition.publish(lookedAt, List.of())))
        .hasMessageContaining("another command came first");
  }

  @Test
  void eachWaiverIsRecordedOnceAndTheReasonStays() {
    begin("fix", Request.builder().full().reason("Refunds").acceptCheck("key"));
    BackfillRecord header = begin("fix", Request.builder().full().acceptCheck("key").allowEmpty());

    assertThat(header.acts())
        .extracting(Act::detail)
        .containsExactly(null, "key", null, "allow-empty");
    assertThat(header.request().reason()).isEqualTo("Refunds");
    assertThatThrownBy(() -> begin("fix", Request.builder().full().stage()))
        .hasMessageContaining("began without --stage");
  }

  @Test
  void aTableIsTheSameAfterTheWholeWarehouseMovedButACopyBesideItIsNot() {
    Targets setup =
        Targets.UNKNOWN.withTables(
            Map.of(
                "t",
                TableIdentity.of(new Location("s3a://old/wh/t", null), "s3a://old/wh/state", "7")));
    BiPredicate<String, String> admits =
        (path, id) ->
            setup.admits(Map.of("t", TableIdentity.of(new Location(path, null), "/new/state", id)));

    assertThat(List.of(admits.test("/new/t", "7"), admits.test("s3://old/wh/t", "7")))
        .containsOnly(true);
    assertThat(
            List.of(
                admits.test("/new/copy", "7"),
                admits.test("/new/t", "8"),
                admits.test("/new/t", null)))
        .containsOnly(false);
  }
}
