package dev.backfill.console.page;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.console.server.Jobs;
import dev.backfill.ledger.Approvals;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import dev.backfill.status.Records;
import dev.backfill.testing.Backfills;
import dev.backfill.testing.Models;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every state of a backfill against its words and buttons. */
class BackfillStateTest {
  private static final BackfillState.User OPERATOR = new BackfillState.User("ops", true, true);
  private static final BackfillState.User VIEWER = new BackfillState.User("viewer", false, false);
  private static final Pipeline PIPELINE =
      Models.pipeline(
          """
      tables.t { path = t, grain = none, sql = x }
      tables.bare { path = bare, grain = none, sql = x, backup = false }""");

  private static Records.Backfill backfill(
      BackfillRecord.Kind kind,
      BackfillRecord.State state,
      Request.Builder request,
      boolean hasWritten) {
    BackfillRecord record =
        Backfills.draft(
                "fix", kind, request.full(), kind == BackfillRecord.Kind.UNDO ? "other" : null)
            .in(state);
    return new Records.Backfill(
        record,
        2,
        3,
        hasWritten ? Set.of("t") : Set.of(),
        Set.of(),
        state == BackfillRecord.State.STAGED
            ? new Approvals(PIPELINE, new Ledger(), record)
            : null);
  }

  private static String buttons(BackfillState state) {
    return state.buttons().stream().map(BackfillState.Button::words).collect(joining(", "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      REQUEST     | QUEUED     | false | false | queued            | waits for the next scheduled run       | Run it now, Call off
      MANUAL      | UNFINISHED | false | true  | unfinished        | has written 2 partitions, with 3 to go | Resume, Call off, Undo
      MANUAL      | UNFINISHED | true  | false | unfinished        | has staged 2 partitions, with 3 to go  | Resume, Discard
      MANUAL      | STAGED     | true  | false | staged            | It waits to be published               | Publish, Stage again what has changed, Discard
      MANUAL      | STAGED     | true  | true  | published in part | so they disagree                       | Publish the rest, Undo
      RESTATEMENT | STAGED     | true  | false | staged            | This change to frozen periods waits    | Publish, Stage again what has changed, Decline
      RESTATEMENT | CANCELLED  | true  | false | declined          | none of its rows is in a table         | ''
      MANUAL      | CANCELLED  | true  | false | called off        | none of its rows is in a table         | ''
      MANUAL      | CANCELLED  | false | true  | called off        | What it had written stays in t         | Resume, Undo
      MANUAL      | FINISHED   | true  | true  | published         | ''                                     | Undo
      SCHEDULED   | FINISHED   | false | true  | finished          | ''                                     | Undo
      MANUAL      | UNDONE     | false | false | undone            | It was undone                          | ''
      """)
  void eachStateHasItsWordsAndButtons(
      BackfillRecord.Kind kind,
      BackfillRecord.State recorded,
      boolean isStage,
      boolean hasWritten,
      String badge,
      String words,
      String buttons) {
    Records.Backfill backfill =
        backfill(
            kind, recorded, isStage ? Request.builder().stage() : Request.builder(), hasWritten);
    BackfillState state = BackfillState.of(backfill, OPERATOR, hasWritten);

    assertThat(state.badge()).isEqualTo(badge);
    assertThat(state.sentence()).contains(words);
    assertThat(buttons(state)).isEqualTo(buttons);
    assertThat(BackfillState.of(backfill, VIEWER, hasWritten).buttons()).isEmpty();
    BackfillState withoutBackup = BackfillState.of(backfill, OPERATOR, false);
    assertThat(withoutBackup.sentence() + buttons(withoutBackup)).doesNotContain("Undo", "undo it");
  }

  @Test
  void aWaivedCheckAndAnothersClaimStandBesideTheButtons() {
    Records.Backfill waived =
        backfill(
            BackfillRecord.Kind.MANUAL,
            BackfillRecord.State.STAGED,
            Request.builder().stage().acceptCheck("max-change"),
            false);
    Records.Backfill stopped =
        new Records.Backfill(
            waived.record().in(BackfillRecord.State.UNFINISHED),
            1,
            0,
            Set.of(),
            Set.of("night"),
            null);

    assertThat(BackfillState.of(waived, OPERATOR, false).cautions())
        .singleElement()
        .asString()
        .contains("waived", "max-change");
    assertThat(BackfillState.of(stopped, OPERATOR, false).sentence()).contains("claimed by night");
  }

  @ParameterizedTest
  @CsvSource({
    "Staging, keeps what is staged",
    "Writing, which may be all of it",
    "Publishing, then disagree",
    "Undoing, then disagree"
  })
  void whatStoppingWouldDoIsSaidBeforeIt(String doing, String caution) {
    Function<Boolean, Jobs.State> job =
        isStopping -> new Jobs.State("ops", doing, true, isStopping, "", List.of(), "", null);

    assertThat(BackfillState.going(job.apply(false), OPERATOR).cautions())
        .singleElement()
        .asString()
        .contains(caution);
    assertThat(buttons(BackfillState.going(job.apply(false), OPERATOR))).isEqualTo("Stop");
    assertThat(BackfillState.going(job.apply(true), OPERATOR).buttons()).isEmpty();
    assertThat(BackfillState.going(job.apply(false), VIEWER).buttons()).isEmpty();
  }

  @Test
  void anUndoIsPromisedOnlyWhereEveryTableIsBackedUp() {
    assertThat(BackfillState.aboutBackups(PIPELINE, List.of("t"))).contains("can be undone");
    assertThat(BackfillState.aboutBackups(PIPELINE, List.of("t", "bare")))
        .contains("cannot be undone in bare");
  }
}
