package dev.backfill.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PipelineManualTest {
  private static final Path PAGE = Path.of("docs/reference/pipeline-file.md");

  /** The first group of each match in the text. */
  private static List<String> found(String regex, String text) {
    return Pattern.compile(regex, Pattern.MULTILINE)
        .matcher(text)
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  private static String section(String heading) throws IOException {
    return Stream.of(Files.readString(PAGE).split("\n## "))
        .filter(part -> part.startsWith(heading + "\n"))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void theManualListsEveryKeyOfEachBlockAndNoOther() throws IOException {
    for (var block :
        Map.of(
                "Top level",
                KnownKeys.PIPELINE,
                "A source",
                KnownKeys.SOURCE,
                "A table",
                KnownKeys.TABLE,
                "A snapshot",
                KnownKeys.SNAPSHOT,
                "Freeze",
                KnownKeys.FREEZE,
                "A test",
                KnownKeys.TEST,
                "Checks",
                KnownKeys.CHECKS)
            .entrySet()) {
      assertThat(found("^\\| `([a-z-]+)` \\|", section(block.getKey())))
          .as(block.getKey())
          .containsExactlyInAnyOrderElementsOf(block.getValue());
    }
    assertThat(found("`([a-z-]+)`", section("Top level")))
        .containsAll(KnownKeys.NOTIFY)
        .containsAll(KnownKeys.VIEW)
        .containsAll(KnownKeys.ENVIRONMENT)
        .containsAll(KnownKeys.APPROVAL);
    assertThat(found("^\\| `([a-z-]+)` \\|", Files.readString(Path.of("docs/guides/console.md"))))
        .isEqualTo(KnownKeys.CONSOLE);
    assertThat(found("`([a-z-]+)`", section("A table"))).containsAll(KnownKeys.READS);
  }

  @Test
  void theManualsExamplesLoad() throws IOException {
    List<String> examples = found("```hocon\n([^`]+)```", Files.readString(PAGE));
    String file = examples.get(0) + "backfill.tables.revenue." + examples.get(1);
    Pipeline pipeline = PipelineLoader.load("/p.conf", location -> file, List.of(), Map.of());
    assertThat(pipeline.tables().get("revenue").checks().sql())
        .containsOnlyKeys("no-negative-revenue");
  }
}
