package dev.backfill.run;

import java.time.Clock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What the engine takes from the world outside.
 *
 * @param asOf a date, as typed, whose start stands in for the clock when partitions are planned
 * @param stopRequested asked between batches
 */
public record Surroundings(
    Clock clock,
    @Nullable String asOf,
    String user,
    Listener listener,
    BooleanSupplier stopRequested) {}
