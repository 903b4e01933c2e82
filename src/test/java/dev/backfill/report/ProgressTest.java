package dev.backfill.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.plan.Plan;
import dev.backfill.run.Listener;
import dev.backfill.run.Listener.Action;
import dev.backfill.time.Partition;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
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
    started.forEach(listener -> listener.aborted("refund-fix", Action.RUN, ""));
  }

  @Test
  void aLogGetsOnePlainLineABatch() {
    Listener progress = start(Terminal.PLAIN);
    batch(progress, 0, 41, Duration.ofSeconds(82));
    progress.note("Retrying with " + Examples.SECRET + "\033[2J");
    batch(progress, 41, 74, Duration.ofSeconds(60));
    progress.ended(plan.asResult(), Action.RUN, null);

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
    progress.batchStarting("revenue", days.subList(37, 56));
    assertThat(out.toString())
        .endsWith(
            ERASE + "revenue [##########>>>>>.....] 37 of 74 days, 3,700 rows, about 1m 14s left");

    progress.note("Waiting.");
    assertThat(out.toString()).contains(ERASE + "Waiting.\n" + ERASE + "revenue [");

    progress.ended(plan.asResult(), Action.RUN, null);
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
  void combinedListenersHearEverythingInOrder() throws ReflectiveOperationException {
    List<String> heard = new ArrayList<>();
    Function<String, Listener> recorder =
        name ->
            (Listener)
                Proxy.newProxyInstance(
                    Listener.class.getClassLoader(),
                    new Class<?>[] {Listener.class},
                    (proxy, method, arguments) -> {
                      heard.add(name + " " + method.getName());
                      return null;
                    });
    Listener both = Listeners.all(List.of(recorder.apply("first"), recorder.apply("second")));

    for (Method event : Listener.class.getMethods()) {
      heard.clear();
      event.invoke(
          both,
          Arrays.stream(event.getParameterTypes())
              .map(type -> type.isPrimitive() ? Integer.valueOf(0) : null)
              .toArray());
      assertThat(heard).containsExactly("first " + event.getName(), "second " + event.getName());
    }
  }

  private Listener start(Terminal terminal) {
    InstantSource source = now::get;
    Listener progress =
        Listeners.progress(
            terminal, new PrintWriter(out), source.withZone(ZoneOffset.UTC), Examples.REDACT);
    started.add(progress);
    progress.starting(plan, Action.RUN, null);
    return progress;
  }

  private void batch(Listener progress, int from, int to, Duration took) {
    progress.batchStarting("revenue", days.subList(from, to));
    now.updateAndGet(time -> time.plus(took));
    progress.batchEnded("revenue", days.get(to - 1), to, days.size(), 100L * (to - from));
  }
}
