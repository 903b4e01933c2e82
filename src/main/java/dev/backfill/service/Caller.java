package dev.backfill.service;

import dev.backfill.event.Listener;
import dev.backfill.time.Dates;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.ZoneId;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who makes one call of the {@link BackfillService}, and how they follow and stop it.
 *
 * @param stopRequested asked between batches
 * @param asOf a date, as typed, whose start stands in for the clock when partitions are planned
 * @param seen the stamp of the preview on which they decided; the call is refused if that has
 *     changed
 */
public record Caller(
    String user,
    Listener listener,
    BooleanSupplier stopRequested,
    @Nullable String asOf,
    @Nullable String seen) {

  public Caller(
      String user, Listener listener, BooleanSupplier stopRequested, @Nullable String asOf) {
    this(user, listener, stopRequested, asOf, null);
  }

  /** On a cluster the process belongs to a service account, so the person can be named instead. */
  public static String userIn(Map<String, String> environment) {
    return Stream.of("BACKFILL_USER", "SPARK_USER")
        .map(name -> environment.getOrDefault(name, ""))
        .filter(name -> !name.isBlank())
        .findFirst()
        .orElse(System.getProperty("user.name", "unknown"));
  }

  RunClock clock(Clock time, ZoneId zone) {
    return new RunClock(
        time.withZone(zone),
        asOf == null ? time.instant() : Dates.parse(asOf, zone, "--as-of").start());
  }
}
