package dev.backfill.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.plan.Plan;
import dev.backfill.report.text.Terminal;
import dev.backfill.time.Partition;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgressTest {
  private static final String ERASE = "\r\033[K";

  private final List<Partition> days = Examples.days("2024-01-01", 74);
  private final Plan plan = Examples.plan(Examples.missing("revenue", days));
  private final StringWriter out = new StringWriter();
  private final AtomicReference<Instant> now = new AtomicReference<>(Examples.NOON);
  private final List<Listener> started = new ArrayList<>();

  @AfterEach
  void stopRedrawing() {
    started.forEach(listener -> listener.on(new Event.Aborted("refund-fix", Action.RUN, "")));
  }

  @Test
  void aLogGetsOnePlainLineABatch() {
    Listener progress = start(Terminal.PLAIN);
    batch(progress, 0, 41, Duration.ofSeconds(82));
    progress.on(new Event.Note("Retrying with " + Examples.SECRET + "\033[2J"));
    batch(progress, 41, 74, Duration.ofSeconds(60));
    progress.on(new Event.Ended(plan.asResult(), Action.RUN, null));

    assertThat(out)
        .hasToString(
            """
        Running refund-fix: 74 days of revenue.
        revenue 2024-02-10: 41 of 74 days, 4,100 rows, about 1m 6s left
        Retrying with ***\\u001b[2J
        revenue 2024-03-14: 74 of 74 days, 3,300 rows
        """);
  }

  @Test
  void aNightsWaitIsNotTakenForSlowWork() {
    Listener progress = start(Terminal.PLAIN);
    batch(progress, 0, 10, Duration.ofHours(9));
    batch(progress, 10, 20, Duration.ofSeconds(10));

    assertThat(out.toString()).endsWith("about 54s left\n");
  }

  @Test
  void aTerminalGetsOneLineThatIsRedrawnAndThenErased() {
    Listener progress = start(new Terminal(true, false, 80));
    batch(progress, 0, 37, Duration.ofSeconds(74));
    progress.on(new Event.BatchStarted("revenue", days.subList(37, 56)));
    assertThat(out.toString())
        .endsWith(
            ERASE + "revenue [##########>>>>>.....] 37 of 74 days, 3,700 rows, about 1m 14s left");

    progress.on(new Event.Note("Waiting."));
    assertThat(out.toString()).contains(ERASE + "Waiting.\n" + ERASE + "revenue [");

    progress.on(new Event.Ended(plan.asResult(), Action.RUN, null));
    assertThat(out.toString()).endsWith(ERASE);
  }

  @ParameterizedTest
  @ValueSource(ints = {20, 40, 60, 80, 200})
  void theBarNeverReachesTheLastColumn(int width) {
    batch(start(new Terminal(true, false, width)), 0, 37, Duration.ofHours(3));

    assertThat(out.toString().split(Pattern.quote(ERASE)))
        .hasSizeGreaterThan(2)
        .filteredOn(drawn -> !drawn.contains("\n"))
        .allSatisfy(drawn -> assertThat(drawn).hasSizeLessThan(width));
  }

  @Test
  void aListenerThatFailsKeepsNoOtherFromHearing() {
    List<String> heard = new ArrayList<>();
    Listener failing =
        event -> {
          heard.add("first");
          throw new IllegalStateException();
        };
    Listener.all(List.of(failing, event -> heard.add("second"))).on(new Event.Note("Waiting."));
    assertThat(heard).containsExactly("first", "second");
  }

  private Listener start(Terminal terminal) {
    InstantSource source = now::get;
    Listener progress =
        Listeners.progress(
            terminal, new PrintWriter(out), source.withZone(ZoneOffset.UTC), Examples.REDACT);
    started.add(progress);
    progress.on(new Event.Started(plan, Action.RUN, null));
    return progress;
  }

  private void batch(Listener progress, int from, int to, Duration took) {
    progress.on(new Event.BatchStarted("revenue", days.subList(from, to)));
    now.updateAndGet(time -> time.plus(took));
    progress.on(
        new Event.BatchEnded("revenue", days.get(to - 1), to, days.size(), 100L * (to - from)));
  }
}
