package dev.backfill.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import dev.backfill.spark.Background;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.lang3.ArrayUtils;

/** The {@code console} command on a thread of this process, over {@link Sales}. Its user is ops. */
final class RunningConsole implements AutoCloseable {
  final Warehouse warehouse;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  private final AtomicBoolean stop = new AtomicBoolean();
  private final CompletableFuture<Integer> exitCode;

  RunningConsole(Warehouse warehouse, String... flags) {
    this.warehouse = warehouse;
    warehouse.save();
    Host host =
        new Host(
            LazySession.onDemand(SharedSpark::session, Optional::empty),
            pipeline -> {},
            Map.of("BACKFILL_USER", "ops"),
            Clock.systemUTC(),
            new PrintWriter(out),
            new PrintWriter(err),
            false,
            stop::get);
    exitCode =
        Background.start(
            () ->
                Cli.execute(
                    ArrayUtils.addAll(
                        new String[] {
                          "console", "--port", "0", "--config", warehouse.path("pipeline.conf")
                        },
                        flags),
                    host));
    while (!out.toString().endsWith("\n") && !exitCode.isDone()) {
      Background.pause(Duration.ofMillis(50));
    }
  }

  String address() {
    assertThat(out.toString()).as("%s", err).startsWith("http://127.0.0.1:");
    return out.toString().lines().findFirst().orElseThrow();
  }

  String log() {
    return err.toString();
  }

  @Override
  public void close() {
    stop.set(true);
    exitCode.join();
  }
}
