package dev.backfill.table.delta;

import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;

/** The commits and checkpoints in a Delta table's log at one moment, with their sizes by name. */
record LogListing(NavigableMap<String, Long> sizes) {
  private static final Pattern COMMIT = Pattern.compile("\\d{20}\\.json");
  private static final Pattern CHECKPOINT =
      Pattern.compile("\\d{20}\\.checkpoint\\..*(parquet|json)");

  static LogListing of(List<FileStatus> files) {
    NavigableMap<String, Long> sizes = new TreeMap<>();
    files.forEach(file -> sizes.put(file.getPath().getName(), file.getLen()));
    sizes.keySet().removeIf(name -> !COMMIT.matcher(name).matches() && !isCheckpoint(name));
    return new LogListing(sizes);
  }

  /** -1 where there is no commit. */
  long latestVersion() {
    return sizes.descendingKeySet().stream()
        .filter(COMMIT.asMatchPredicate())
        .mapToLong(LogListing::versionOf)
        .findFirst()
        .orElse(-1);
  }

  Stream<String> checkpoints() {
    return sizes.keySet().stream().filter(LogListing::isCheckpoint);
  }

  static long versionOf(String name) {
    return Long.parseLong(name.substring(0, 20));
  }

  private static boolean isCheckpoint(String name) {
    return CHECKPOINT.matcher(name).matches();
  }
}
