package dev.backfill.run;

import dev.backfill.ledger.Digest;
import dev.backfill.plan.Captures;
import dev.backfill.run.commit.Capture;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A snapshot of one row, as one command has it pinned. Its table holds pairs of a time and a
 * region.
 */
final class MemorySnapshot implements Capture.History<Map<Integer, List<Long>>> {
  private static final Partition WHOLE =
      Partition.containing(Instant.EPOCH, Grain.NONE, ZoneOffset.UTC);

  private final MemoryTable table;
  private final ProgressStore progress;
  private final long region;
  private final Instant now;
  private List<Long> pairs;
  private String snapshotId;
  private Captures past;
  private Captures all;
  private boolean isPending;

  MemorySnapshot(
      MemoryTable table, ProgressStore progress, long region, Instant now, boolean isPending) {
    this.table = table;
    this.progress = progress;
    this.region = region;
    this.now = now;
    reload(!isPending && !table.of(0).isEmpty());
  }

  static List<Project.Version> versions(List<Long> pairs) {
    return IntStream.iterate(0, i -> i < pairs.size(), i -> i + 2)
        .mapToObj(
            i ->
                new Project.Version(
                    pairs.get(i + 1),
                    Instant.ofEpochSecond(pairs.get(i)),
                    i + 2 < pairs.size() ? Instant.ofEpochSecond(pairs.get(i + 2)) : null))
        .toList();
  }

  @Override
  public void reload(boolean isOwn) {
    pairs = table.of(0);
    snapshotId = table.read(List.of(WHOLE)).snapshotId();
    isPending = !isOwn;
    past = Captures.onRecord(progress.ledger(), name());
    versions(pairs)
        .forEach(version -> past.digests().put(version.from(), new Digest(1, version.region())));
    all = pending().map(time -> past.plus(time, current())).orElse(past);
  }

  /** With the one to come. A digest's hash is the region itself. */
  Captures captures() {
    return all;
  }

  @Override
  public String name() {
    return "customers";
  }

  @Override
  public String snapshotId() {
    return snapshotId;
  }

  @Override
  public Captures past() {
    return past;
  }

  @Override
  public Optional<Instant> pending() {
    return past.next(new RunClock(Clock.fixed(now, ZoneOffset.UTC), now), now)
        .filter(time -> isPending);
  }

  @Override
  public Digest current() {
    return new Digest(1, region);
  }

  @Override
  public Capture.Change<Map<Integer, List<Long>>> change(Instant time) {
    List<Long> more =
        Stream.concat(pairs.stream(), Stream.of(time.getEpochSecond(), region)).toList();
    return new Capture.Change<>(
        table,
        WHOLE,
        Map.of(0, more),
        MemoryTable.summaryOf(pairs).digest(),
        MemoryTable.summaryOf(more).digest(),
        1,
        1);
  }
}
