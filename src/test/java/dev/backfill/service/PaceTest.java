package dev.backfill.service;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Result;
import dev.backfill.event.Event;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PaceTest {
  @TempDir Path folder;

  @Tag("slow")
  @Test
  void aRunWaitsForTheHoursOfThePipelinesZone() {
    Instant opening = Instant.parse("2024-02-01T22:00:00+09:00");
    AtomicReference<Instant> now = new AtomicReference<>(opening.minusSeconds(1));
    List<String> events = new ArrayList<>();
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("time-zone = \"Asia/Tokyo\"")
            .clock(((InstantSource) now::get).withZone(ZoneOffset.UTC))
            .listener(
                event -> {
                  if (event instanceof Event.Note note) {
                    events.add(note.text());
                    now.set(opening);
                  } else if (event instanceof Event.BatchStarted) {
                    events.add("a batch");
                  }
                });

    warehouse.run(days("01-01", "01-03").onlyBetween(LocalTime.of(22, 0), LocalTime.of(6, 0)));

    assertThat(events)
        .containsExactly("Waiting until 22:00 in Asia/Tokyo (--only-between).", "a batch");
    assertThat(
            warehouse
                .engine()
                .plan(days("01-01", "01-03").force().build(), false)
                .estimate()
                .basis())
        .isEqualTo("1 recorded run");
    assertThat(
            warehouse
                .engine()
                .plan(days("01-01", "01-03").force().build(), true)
                .estimate()
                .basis())
        .isEqualTo("a trial of 2024-01-02");
  }

  @Test
  void aCancelReachesARunThatIsPausing() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    AtStep recorded = new AtStep(Step.RECORDED, 1, () -> {});
    AtomicInteger looks = new AtomicInteger();
    // The run asks for a stop before each nap, so its second look after the batch is in the pause.
    BooleanSupplier cancelInThePause =
        () -> {
          if (recorded.fired() && looks.incrementAndGet() == 2) {
            warehouse.engine().cancel("slow");
          }
          assertThat(looks).hasValueLessThan(3);
          return false;
        };

    Result result =
        warehouse
            .copy()
            .listener(recorded)
            .stopWhen(cancelInThePause)
            .attempt(days("01-01", "01-02").batchSize(1).pause(Duration.ofHours(1)).id("slow"));

    assertThat(looks).hasValue(2);
    assertThat(work(result)).containsExactly("01-01 written missing", "01-02 pending missing");
  }
}
