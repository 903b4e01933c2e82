package dev.backfill.config;

import com.typesafe.config.ConfigOrigin;
import dev.backfill.api.BackfillException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What is wrong with a pipeline file, gathered so that the user sees all of it at once. */
final class Problems {
  private record Problem(int line, String text) {}

  private final String file;
  private final List<Problem> found = new ArrayList<>();

  Problems(String file) {
    this.file = file;
  }

  void add(ConfigOrigin origin, String text) {
    found.add(new Problem(origin.lineNumber(), place(origin) + ": " + text));
  }

  boolean isEmpty() {
    return found.isEmpty();
  }

  BackfillException refusal() {
    List<String> lines =
        found.stream()
            .sorted(Comparator.comparingInt(Problem::line))
            .map(Problem::text)
            .map(Secrets::maskUrls)
            .distinct()
            .toList();
    String cause =
        lines.size() == 1
            ? lines.get(0)
            : lines.size() + " things are wrong.\n    " + String.join("\n    ", lines);
    return BackfillException.refused(
        "Cannot use the pipeline file " + Secrets.maskUrls(file) + ".",
        cause,
        (lines.size() == 1 ? "correct that" : "correct them")
            + "; docs/reference/pipeline-file.md describes every key.");
  }

  /**
   * "revenue.conf:12". A value that was put together from several places is given the first that
   * has a line.
   */
  private String place(ConfigOrigin origin) {
    String folder = file.substring(0, file.lastIndexOf('/') + 1);
    String description = origin.description().replaceFirst("^merge of ", "");
    Matcher line = Pattern.compile("(?:^|,)((?:/|\\w+:/).*?): (\\d+)").matcher(description);
    String place = line.find() ? line.group(1) + ":" + line.group(2) : description;
    return place.startsWith(folder) ? place.substring(folder.length()) : place;
  }
}
