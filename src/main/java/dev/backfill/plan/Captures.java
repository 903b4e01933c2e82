package dev.backfill.plan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The times at which a snapshot was captured, each with the digest of the rows that were valid
 * then. A capture that found no change counts too.
 */
public record Captures(NavigableMap<Instant, Digest> digests) {

  public static Captures onRecord(Ledger ledger, String snapshot) {
    NavigableMap<Instant, Digest> digests = new TreeMap<>();
    ledger.captures(snapshot).forEach((time, capture) -> digests.put(time, capture.digest()));
    return new Captures(digests);
  }

  public Captures plus(Instant time, Digest rows) {
    NavigableMap<Instant, Digest> more = new TreeMap<>(digests);
    more.put(time, rows);
    return new Captures(more);
  }

  /**
   * The first capture at or after the partition's end and any pin; until there is one, the latest.
   */
  public Instant seenBy(Partition partition, @Nullable Instant pinned) {
    Instant end = partition.end().toInstant();
    return requireNonNullElse(
        digests.ceilingKey(pinned != null && pinned.isAfter(end) ? pinned : end),
        digests.lastKey());
  }

  public Digest rowsAt(Instant capture) {
    return requireNonNull(digests.get(capture));
  }

  /** Whether a later capture is still going to change what the partition sees. */
  public boolean isAwaitedBy(Partition partition) {
    return !partition.isWhole() && digests.ceilingKey(partition.end().toInstant()) == null;
  }

  public boolean endsWith(Digest rows) {
    return !digests.isEmpty() && digests.lastEntry().getValue().matches(rows);
  }

  /**
   * The time of a command's capture, which is always after the last. Empty if a command that began
   * later has captured already, since this one may hold older rows.
   *
   * @param began when the command began, before it pinned its sources
   */
  public Optional<Instant> next(RunClock clock, Instant began) {
    Instant last = digests.isEmpty() ? Window.DAWN : digests.lastKey();
    if (last.isAfter(began) && !last.isAfter(clock.time())) {
      return Optional.empty();
    }
    return Stream.of(
            Collections.min(List.of(clock.now(), began)), began, last.plus(1, ChronoUnit.MICROS))
        .map(time -> time.truncatedTo(ChronoUnit.MICROS))
        .filter(last::isBefore)
        .findFirst();
  }
}
