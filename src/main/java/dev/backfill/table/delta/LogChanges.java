package dev.backfill.table.delta;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.io.Json;
import dev.backfill.rows.SafeCast;
import dev.backfill.spark.Background;
import dev.backfill.table.Snapshot;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Which stretches of time a Delta table's commits may have changed, up to one version. When unsure:
 * all.
 */
final class LogChanges implements Snapshot.Changes {
  private static final Set<String> HARMLESS_METADATA =
      Set.of(
          "SET TBLPROPERTIES",
          "UNSET TBLPROPERTIES",
          "ADD CONSTRAINT",
          "DROP CONSTRAINT",
          "CLUSTER BY");

  private static final int MOST_COMMITS = 20_000;
  private static final int COMMITS_BEFORE_RENEWAL = 1_000;
  private static final int READERS = 16;

  private final CommitLog log;
  private final long version;
  private final @Nullable TimeColumn time;

  private final LongFunction<Optional<StructType>> columnsAt;
  private final NavigableMap<Long, Times> afterVersion = new TreeMap<>();
  private final Map<String, Times> afterStamp = new HashMap<>();
  private final Map<Long, Boolean> retypedBy = new HashMap<>();

  /** The times of the files that were added or removed, and of those that were removed. */
  private record Times(Windows changed, Windows removed) {
    static final Times ALL = new Times(Windows.ALL, Windows.ALL);

    Times plus(Times other) {
      return new Times(changed.plus(other.changed), removed.plus(other.removed));
    }
  }

  /**
   * @param time if absent, every change touches every window
   * @param columnsAt the table's columns at this version or an earlier one, if they are known
   */
  LogChanges(
      CommitLog log,
      long version,
      @Nullable TimeColumn time,
      LongFunction<Optional<StructType>> columnsAt) {

    this.columnsAt = columnsAt;
    this.log = log;
    this.version = version;
    this.time = time;
    afterVersion.put(version, new Times(Windows.NONE, Windows.NONE));
  }

  @Override
  public synchronized boolean touch(String sinceStamp, Window window) {
    return afterStamp.computeIfAbsent(sinceStamp, this::since).changed.overlaps(window);
  }

  @Override
  public synchronized boolean remove(String sinceStamp, Window window) {
    return afterStamp.computeIfAbsent(sinceStamp, this::since).removed.overlaps(window);
  }

  @Override
  public boolean outdate(String stamp, Window window) {
    return version - CommitLog.versionOf(stamp) > COMMITS_BEFORE_RENEWAL;
  }

  @Override
  public synchronized boolean retype(String sinceStamp) {
    return LongStream.rangeClosed(CommitLog.versionOf(sinceStamp) + 1, version)
        .anyMatch(commit -> retypedBy.computeIfAbsent(commit, this::followsOtherTypes));
  }

  private boolean followsOtherTypes(long commit) {
    return log.metadataIn(commit).flatMap(metadata -> columnsAt.apply(commit - 1)).stream()
        .flatMap(earlier -> Arrays.stream(earlier.fields()))
        .anyMatch(
            old ->
                columnsAt
                    .apply(version)
                    .flatMap(columns -> SafeCast.field(columns, old.name()))
                    .filter(today -> !SafeCast.isSame(today.dataType(), old.dataType()))
                    .isPresent());
  }

  private Times since(String stamp) {
    long seen = CommitLog.versionOf(stamp);
    if (seen < 0
        || seen > version
        || version - seen > MOST_COMMITS
        || !log.stamp(seen).equals(stamp)) {
      return Times.ALL;
    }
    Map<Long, Times> read = new ConcurrentHashMap<>();
    for (long known = afterVersion.firstKey(); known > seen; known--) {
      Times later = requireNonNull(afterVersion.get(known));
      boolean isAll = later.removed.covers(Window.ALL);
      if (!isAll && !read.containsKey(known)) {
        // On an object store, each commit is a request of its own.
        Background.forEach(
            LongStream.rangeClosed(Math.max(seen, known - 16 * READERS) + 1, known)
                .boxed()
                .toList(),
            READERS,
            commit -> read.put(commit, changedBy(commit)));
      }
      afterVersion.put(known - 1, isAll ? later : later.plus(requireNonNull(read.remove(known))));
    }
    return requireNonNull(afterVersion.get(seen));
  }

  private Times changedBy(long commit) {
    Set<Window> removed = new HashSet<>();
    Set<Window> changed = new HashSet<>();
    Set<String> operations = new HashSet<>();
    List<JsonNode> metadata = new ArrayList<>();
    boolean present =
        log.forEachAction(
            commit,
            action -> {
              JsonNode file = action.has("add") ? action.get("add") : action.get("remove");
              if (file != null && file.path("dataChange").asBoolean(true)) {
                Window times = windowOf(file);
                changed.add(times);
                if (action.has("remove")) {
                  removed.add(times);
                }
              } else if (action.has("metaData")) {
                metadata.add(action);
              } else if (action.has("commitInfo")) {
                operations.add(action.at("/commitInfo/operation").asText());
              }
            });
    boolean schemaMayDiffer =
        !metadata.isEmpty()
            && Collections.disjoint(operations, HARMLESS_METADATA)
            && columnsAt
                .apply(commit - 1)
                .filter(earlier -> Optional.of(earlier).equals(columnsAt.apply(version)))
                .isEmpty();
    return !present || schemaMayDiffer
        ? Times.ALL
        : new Times(Windows.of(changed), Windows.of(removed));
  }

  private Window windowOf(JsonNode file) {
    if (time == null) {
      return Window.ALL;
    }
    Map<String, String> folders = texts(file.path("partitionValues"));
    if (time.columns().stream()
        .anyMatch(column -> "".equals(folders.get(column.toLowerCase(Locale.ROOT))))) {
      // Rows with a NULL time lie in no window.
      return new Window(Window.DAWN, Window.DAWN);
    }
    Optional<Window> byPartition = time.windowOf(folders);
    if (byPartition.isPresent() || !file.hasNonNull("stats")) {
      return byPartition.orElse(Window.ALL);
    }
    JsonNode stats = Json.parse(file.get("stats").asText());
    return time.windowBetween(texts(stats.path("minValues")), texts(stats.path("maxValues")))
        .orElse(Window.ALL);
  }

  private static Map<String, String> texts(JsonNode object) {
    Map<String, String> texts = new HashMap<>();
    object
        .fieldNames()
        .forEachRemaining(
            name -> texts.put(name.toLowerCase(Locale.ROOT), object.get(name).asText("")));
    return texts;
  }
}
