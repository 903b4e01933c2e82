package dev.backfill.source;

import dev.backfill.source.FileListing.DataFile;
import dev.backfill.time.Window;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The stamps of a list of files: sums of a hash of each file's path, size and modification time.
 *
 * @param undated the sum for the files whose folders tell no time
 * @param dated the sum for the others, by the epoch second at which their unit starts
 */
record FileStamps(long undated, NavigableMap<Long, Long> dated) implements Stamps {
  static FileStamps of(List<DataFile> undated, Map<Instant, List<DataFile>> dated) {
    NavigableMap<Long, Long> sums = new TreeMap<>();
    dated.forEach((start, unit) -> sums.put(start.getEpochSecond(), hash(unit)));
    return new FileStamps(hash(undated), sums);
  }

  @Override
  public String stamp(Window window) {
    long inWindow =
        dated
            .subMap(window.start().getEpochSecond(), window.end().getEpochSecond())
            .values()
            .stream()
            .mapToLong(Long::longValue)
            .sum();
    return "files:" + Long.toHexString(undated + inWindow);
  }

  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return !stamp.equals(stamp(window));
  }

  private static long hash(List<DataFile> files) {
    return files.stream()
        .mapToLong(
            file ->
                ByteBuffer.wrap(
                        DigestUtils.sha256(
                            file.relativePath() + "\n" + file.size() + "\n" + file.modified()))
                    .getLong())
        .sum();
  }
}
