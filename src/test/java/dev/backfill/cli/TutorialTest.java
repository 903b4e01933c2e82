package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Shell.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the shell blocks of docs/get-started.md, and compares the output that the page shows. */
@Tag("slow")
class TutorialTest {
  private static final Pattern BLOCK = Pattern.compile("```(sh|text)\n(.*?)```", Pattern.DOTALL);

  @TempDir Path project;
  private final Shell shell = new Shell(SharedSpark::session, Map.of());
  private final List<String> totals = new ArrayList<>();

  @Test
  void theTutorialTakesInALateRowAndMakesAFixAndTakesItBack() throws Exception {
    String page = Files.readString(Path.of("docs/get-started.md"));
    // The first block only gives the command its short name.
    List<MatchResult> blocks = BLOCK.matcher(page).results().skip(1).toList();
    String printed = "";
    for (MatchResult block : blocks) {
      String text = block.group(2);
      if (block.group(1).equals("text")) {
        assertThat(comparable(printed)).containsSubsequence(comparable(text));
      } else if (text.startsWith("backfill ")) {
        printed = runCommands(text);
      } else {
        editFiles(text);
      }
    }

    assertThat(totals)
        .containsExactly(
            "run 602.65 7", "run 812.65 8", "run 812.65 8", "publish 812.65 7", "undo 812.65 8");
  }

  /** Runs in this process, which has no working folder to change to, so paths are made absolute. */
  private String runCommands(String block) {
    Map<String, String> paths =
        Map.of(
            "my-project", project.toString(),
            "backfill.conf", project.resolve("backfill.conf").toString());
    StringBuilder printed = new StringBuilder();
    for (String line : block.lines().filter(one -> !one.equals("cd my-project")).toList()) {
      assertThat(line).startsWith("backfill ");
      String[] words =
          Arrays.stream(Shell.words(line))
              .skip(1)
              .map(word -> paths.getOrDefault(word, word))
              .toArray(String[]::new);
      Ending ending = shell.run(words);
      assertThat(ending.exitCode()).as("%s%n%s", line, ending).isZero();
      printed.append(ending.out().replace(project + "/", ""));
      if (List.of("run", "publish", "undo").contains(words[0])) {
        totals.add(words[0] + " " + revenueAndOrders());
      }
    }
    return printed.toString();
  }

  private void editFiles(String block) throws IOException, InterruptedException {
    Process bash =
        new ProcessBuilder("bash", "-euc", block)
            .directory(project.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(bash.getInputStream().readAllBytes(), UTF_8);
    assertThat(bash.waitFor()).as("%s%n%s", block, said).isZero();
  }

  /** The lines that say something, without their dates: those of the sample follow the clock. */
  private static List<String> comparable(String output) {
    return output
        .replaceAll("\\d{4}-\\d\\d-\\d\\d", "DATE")
        .lines()
        .map(String::strip)
        .filter(line -> !line.isEmpty())
        .toList();
  }

  private String revenueAndOrders() {
    return SharedSpark.session()
        .read()
        .format("delta")
        .load(project.resolve("warehouse/revenue").toString())
        .selectExpr("sum(total_revenue)", "sum(order_count)")
        .first()
        .mkString(" ");
  }
}
