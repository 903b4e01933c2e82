package dev.backfill.ledger;

import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a partition read of one input.
 *
 * @param stamp the Delta version or file list; empty when only the digest can tell
 * @param version the stamp in words
 * @param digest of the rows in the window; absent where stamps alone are exact
 * @param days the days that had rows, as pairs of first and last epoch day
 * @param types a signature of the columns' types; absent in marks of older releases
 * @param oldest absent where the window was empty, or its rows were not counted
 * @param pinned of a snapshot, the capture that {@code --latest} chose
 * @param columns those that the digest and the types cover, in lower case; absent for all
 */
public record InputMark(
    String stamp,
    String version,
    @Nullable Digest digest,
    List<Long> days,
    @Nullable String types,
    @Nullable Oldest oldest,
    @Nullable Instant pinned,
    @Nullable List<String> columns) {

  public InputMark {
    // Every partition of a table has the same names.
    columns = columns == null ? null : columns.stream().map(String::intern).toList();
  }

  /** The earliest time in a window, and how many rows that day or hour has. Expiry starts there. */
  public record Oldest(Instant time, long rows) {}

  /** For a mark that was found still true. */
  public InputMark restamped(String newStamp, @Nullable String newTypes) {
    return new InputMark(newStamp, version, digest, days, newTypes, oldest, pinned, columns);
  }

  /** For a dimension that has changed only in rows which the partition does not join. */
  public InputMark carriedTo(String newVersion, Digest newDigest) {
    return new InputMark(stamp, newVersion, newDigest, days, types, oldest, pinned, columns);
  }

  /** Sorted days as pairs of first and last. */
  public static List<Long> runsOf(List<LocalDate> sortedDays) {
    List<Long> runs = new ArrayList<>();
    for (LocalDate day : sortedDays) {
      long number = day.toEpochDay();
      if (!runs.isEmpty() && runs.get(runs.size() - 1) == number - 1) {
        runs.set(runs.size() - 1, number);
      } else {
        runs.addAll(List.of(number, number));
      }
    }
    return runs;
  }

  public Stream<LocalDate> daysWithRows() {
    return IntStream.range(0, days.size() / 2)
        .boxed()
        .flatMap(
            run ->
                LongStream.rangeClosed(days.get(2 * run), days.get(2 * run + 1))
                    .mapToObj(LocalDate::ofEpochDay));
  }
}
