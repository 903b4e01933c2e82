package dev.backfill.console.page;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Reason;
import dev.backfill.report.Examples;
import dev.backfill.status.Overview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every standing of a partition against its words and button. */
class TableStateTest {
  private static TableState state(boolean isChecked, List<Overview.Cell> cells) {
    return new TableState(new Overview.Coverage("t", Grain.DAY, cells, null), isChecked);
  }

  private static List<Overview.Cell> days(int count, IntPredicate isStale) {
    List<Partition> days = Examples.days("2024-01-01", count);
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                isStale.test(i)
                    ? new Overview.Cell(
                        days.get(i),
                        Overview.Standing.STALE,
                        Reason.INPUT_CHANGED,
                        null,
                        null,
                        false,
                        "orders got late rows")
                    : new Overview.Cell(
                        days.get(i), Overview.Standing.DONE, null, null, null, i < 31))
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      FAILED   |                | false | failed          | The last attempt failed                | /new?table=t&start=2024-01-01&end=2024-01-01
      STALE    | LOGIC_CHANGED  | false | out of date     | Its logic changed                      | /new?table=t&start=2024-01-01&end=2024-01-01
      STALE    | UPSTREAM_STALE | false | out of date     | A table that it reads is out of date   |
      MISSING  |                | false | not loaded      | Not loaded yet                         | /new?table=t&start=2024-01-01&end=2024-01-01
      PENDING  |                | false | being worked on | The unfinished backfill fix            | /backfills/fix
      STAGED   |                | false | staged          | New rows wait in the stage fix         | /backfills/fix
      STAGED   |                | true  | staged          | It is frozen, and its change waits     | /backfills/fix
      DECLINED |                | true  | kept as it was  | its change was declined                | /backfills/fix
      EXPIRED  |                | false | expired         | so it keeps those that it has          |
      """)
  void eachStandingHasItsWordsAndItsWayOn(
      Overview.Standing standing,
      Reason reason,
      boolean frozen,
      String count,
      String words,
      String href) {
    TableState state =
        state(
            true,
            List.of(
                new Overview.Cell(
                    Examples.days("2024-01-01", 1).get(0), standing, reason, "fix", null, frozen)));

    assertThat(state.counts().get(0).words()).isEqualTo("1 day " + count);
    assertThat(state.findings())
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.sentence()).contains(words);
              assertThat(finding.href()).isEqualTo(href);
            });
  }

  @Test
  void withoutACheckNothingIsUpToDate() {
    assertThat(state(false, days(3, i -> false)).worst()).isEqualTo(Look.UNCHECKED);
    assertThat(state(true, days(3, i -> false)).worst()).isEqualTo(Look.DONE);
  }

  @Test
  void everyStaleRangeIsShownAndTheButtonFixesJustThose() {
    TableState.Finding finding = state(true, days(12, i -> i % 2 == 0)).findings().get(0);

    assertThat(finding.sentence()).isEqualTo("orders got late rows.");
    assertThat(finding.ranges()).hasSize(6);
    assertThat(finding.href())
        .contains("dates=2024-01-01", "2024-01-11")
        .doesNotContain("2024-01-02");
  }

  @Test
  void oneStaleDayInTenYearsShowsInTheStrip() {
    TableState state = state(true, days(3650, i -> i == 2000));

    assertThat(state.strip())
        .map(bar -> bar.kind() + (bar.frozen() ? " frozen" : ""))
        .containsExactly("done frozen", "done", "stale", "done");
    assertThat(state.counts()).map(TableState.Count::words).contains("31 days frozen");
  }
}
