package dev.backfill.source.file;

import dev.backfill.source.file.FileListing.DataFile;
import dev.backfill.time.Window;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The stamps of a list of files: a sum over each file's path, size and modification time, and one
 * over the columns that its folders give.
 *
 * @param undated the sums for the files whose folders tell no time
 * @param dated the sums for the others, by the epoch second at which their unit starts
 */
record FileStamps(Sums undated, NavigableMap<Long, Sums> dated) {
  record Sums(long files, long folders) {
    static Sums of(List<DataFile> files) {
      return files.stream()
          .map(
              file ->
                  new Sums(
                      hash(file.relativePath() + "\n" + file.size() + "\n" + file.modified()),
                      hash(
                          file.relativePath()
                              + "\n"
                              + file.size()
                              + "\n"
                              + file.modified()
                              + "\n"
                              + file.folders())))
          .reduce(new Sums(0, 0), Sums::plus);
    }

    Sums plus(Sums other) {
      return new Sums(files + other.files, folders + other.folders);
    }

    private static long hash(String text) {
      return ByteBuffer.wrap(DigestUtils.sha256(text)).getLong();
    }
  }

  static FileStamps of(List<DataFile> undated, Map<Instant, List<DataFile>> dated) {
    NavigableMap<Long, Sums> sums = new TreeMap<>();
    dated.forEach((start, unit) -> sums.put(start.getEpochSecond(), Sums.of(unit)));
    return new FileStamps(Sums.of(undated), sums);
  }

  String of(Window window) {
    Sums sums =
        dated
            .subMap(window.start().getEpochSecond(), window.end().getEpochSecond())
            .values()
            .stream()
            .reduce(undated, Sums::plus);
    return "files:" + Long.toHexString(sums.files) + ":" + Long.toHexString(sums.folders);
  }
}
