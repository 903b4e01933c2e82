package dev.backfill.table.iceberg;

import dev.backfill.table.Snapshot;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Which stretches of time an Iceberg table's commits may have changed. A window's stamp holds a
 * hash of its files, which outlives the snapshot. The history is asked only where the files differ,
 * to pass over compactions.
 */
final class FileChanges implements Snapshot.Changes {
  private final Table table;
  private final Stamp now;
  private final @Nullable TimeColumn time;
  private final Map<Long, Windows> sinceSnapshot = new HashMap<>();
  private final Map<List<Long>, Windows> betweenSnapshots = new HashMap<>();

  /** The sums of the hashes of the files that start, and that end, up to an instant. */
  private final NavigableMap<Instant, Long> started = new TreeMap<>();

  private final NavigableMap<Instant, Long> ended = new TreeMap<>();

  FileChanges(Table table, Stamp now, @Nullable TimeColumn time) {
    this.table = table;
    this.now = now;
    this.time = time;
  }

  @Override
  public synchronized Optional<String> stamp(Window window) {
    return Optional.of(stampOf(window).text());
  }

  @Override
  public synchronized boolean touch(String sinceStamp, Window window) {
    Stamp since = Stamp.parse(sinceStamp).filter(now::hasTableAndColumnsOf).orElse(null);
    return since == null
        || (!hasSameFiles(since, window)
            && sinceSnapshot
                .computeIfAbsent(since.snapshot(), this::changedSince)
                .overlaps(window));
  }

  @Override
  public synchronized boolean outdate(String stamp, Window window) {
    return Stamp.parse(stamp)
        .filter(since -> since.snapshot() != now.snapshot() && !hasSameFiles(since, window))
        .isPresent();
  }

  private boolean hasSameFiles(Stamp since, Window window) {
    return !since.files().isEmpty() && since.files().equals(stampOf(window).files());
  }

  private Stamp stampOf(Window window) {
    if (started.isEmpty()) {
      for (LiveFile file : filesAt(now.snapshot())) {
        started.merge(file.window().start(), file.hash(), Long::sum);
        ended.merge(file.window().end(), file.hash(), Long::sum);
      }
      accumulate(started);
      accumulate(ended);
    }
    return now.withFiles(
        sumOf(started.lowerEntry(window.end())) - sumOf(ended.floorEntry(window.start())));
  }

  private static void accumulate(NavigableMap<Instant, Long> hashes) {
    long sum = 0;
    for (Map.Entry<Instant, Long> entry : hashes.entrySet()) {
      sum += entry.getValue();
      entry.setValue(sum);
    }
  }

  private static long sumOf(Map.@Nullable Entry<Instant, Long> entry) {
    return entry == null ? 0 : entry.getValue();
  }

  /** What differs between the ends of each stretch of commits that lies between two compactions. */
  private Windows changedSince(long snapshotId) {
    Windows changed = Windows.NONE;
    long from = snapshotId;
    // Without an ancestry, as after a rollback, the two snapshots are compared as they are.
    for (org.apache.iceberg.Snapshot commit : Ancestry.since(table, snapshotId).orElse(List.of())) {
      if (DataOperations.REPLACE.equals(commit.operation())) {
        changed = changed.plus(between(from, Ancestry.parentOf(commit)));
        from = commit.snapshotId();
      }
    }
    return changed.plus(between(from, now.snapshot()));
  }

  private Windows between(long from, long to) {
    if (from == to) {
      return Windows.NONE;
    }
    if (from != Stamp.NO_SNAPSHOT && table.snapshot(from) == null) {
      return Windows.ALL;
    }
    return betweenSnapshots.computeIfAbsent(
        List.of(from, to),
        key -> {
          // A table may list one file twice.
          Map<Long, Integer> surplus = new HashMap<>();
          List<LiveFile> before = filesAt(from);
          List<LiveFile> after = filesAt(to);
          before.forEach(file -> surplus.merge(file.hash(), -1, Integer::sum));
          after.forEach(file -> surplus.merge(file.hash(), 1, Integer::sum));
          return Windows.of(
              Stream.concat(before.stream(), after.stream())
                  .filter(file -> surplus.getOrDefault(file.hash(), 0) != 0)
                  .map(LiveFile::window)
                  .toList());
        });
  }

  private List<LiveFile> filesAt(long snapshotId) {
    return LiveFile.at(table, snapshotId, time, Window.ALL);
  }
}
