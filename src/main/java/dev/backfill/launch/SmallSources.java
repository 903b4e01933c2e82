package dev.backfill.launch;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Tells local.sh which JIT compiler suits a command, before its JVM starts. The quick one alone
 * starts sooner, and the optimising one scans faster.
 */
public final class SmallSources {
  /** Roughly where the faster scan has paid for the slower start. */
  static final long MOST_BYTES = 256L << 20;

  private SmallSources() {}

  /** Takes the command's words. Exits 0 if all sources are known to be small. */
  public static void main(String[] words) {
    System.exit(areIn(List.of(words)) ? 0 : 1);
  }

  static boolean areIn(List<String> typed) {
    List<String> words =
        typed.stream()
            .flatMap(
                word -> Stream.of(word.startsWith("-") ? word.split("=", 2) : new String[] {word}))
            .toList();
    int flag = Math.max(words.indexOf("--config"), words.indexOf("-c"));
    try {
      Path file = Path.of(words.get(flag + 1)).toAbsolutePath();
      if (!Files.isRegularFile(file)
          || words.stream().anyMatch(word -> word.matches("(backfill\\.)?sources\\..*"))) {
        return false;
      }
      long room = MOST_BYTES;
      for (ConfigValue source :
          ConfigFactory.parseFile(file.toFile()).resolve().getObject("backfill.sources").values()) {
        String folder =
            ((ConfigObject) source)
                .toConfig()
                .getString("path")
                .replaceFirst("[^/]*[*?{\\[].*", "");
        try (Stream<Path> files =
            Files.walk(file.resolveSibling(folder), FileVisitOption.FOLLOW_LINKS)) {
          for (Iterator<Path> next = files.iterator(); room > 0 && next.hasNext(); ) {
            room -= Files.size(next.next());
          }
        }
      }
      return room > 0;
    } catch (IOException | RuntimeException e) {
      // A source on S3, in a catalog or in a database. A broken file is the job's to report.
      return false;
    }
  }
}
