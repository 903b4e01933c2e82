package dev.backfill.config;

import com.typesafe.config.ConfigObject;
import dev.backfill.time.Reach;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** How far an input's window reaches beyond a partition. */
public record Reads(Reach before, Reach after) {
  /** {@code reads.x = partition} */
  public static final Reads OWN_WINDOW = new Reads(Reach.NONE, Reach.NONE);

  /** {@code reads.x = all}: every row, also one whose time is NULL. */
  public static final Reads ALL = new Reads(Reach.ALL, Reach.ALL);

  /** A table's {@code reads} block, by input. */
  static Map<String, Reads> in(Section table, Set<String> inputs, Set<String> snapshots) {
    Section all = table.section("reads");
    Map<String, Reads> reads = new LinkedHashMap<>();
    for (String key : all.keys()) {
      String input = key.toLowerCase(Locale.ROOT);
      Reads window = window(all, key);
      if (snapshots.contains(input) && !window.equals(ALL)) {
        all.problem(
            key,
            "names a snapshot, which has no window; write all for every version, or remove the key");
      } else if (!inputs.contains(input) && !snapshots.contains(input)) {
        all.problem(
            key,
            "names no view, no table with partitions and no source with a time-column"
                + Spelling.hint(input, new TreeSet<>(inputs)));
      }
      reads.put(input, window);
    }
    return Collections.unmodifiableMap(reads);
  }

  private static Reads window(Section reads, String input) {
    if (!(reads.value(input) instanceof ConfigObject)) {
      return reads
          .parsed(
              input,
              word ->
                  Optional.ofNullable(
                      Map.of("all", Reads.ALL, "partition", Reads.OWN_WINDOW)
                          .get(word.toLowerCase(Locale.ROOT))),
              "all, partition, or a window such as { before = 6d }")
          .orElse(Reads.OWN_WINDOW);
    }
    Section window = reads.section(input).allowing(KnownKeys.READS);
    if (window.keys().isEmpty()) {
      reads.problem(input, "needs before or after, as in { before = 6d }");
    }
    return new Reads(
        window.reach("before").orElse(Reach.NONE), window.reach("after").orElse(Reach.NONE));
  }
}
