package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Shell.Ending;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of docs/guides/runbook.md as they are written there. */
@Tag("long")
class RunbookTest {
  private static final String WRONG = "208268.28";
  private static final String RIGHT = "191279.67";

  @TempDir Path warehouse;

  @Test
  void theRunbookCorrectsThreeMonthsAndTakesItBack() throws IOException {
    Shell shell =
        new Shell(SharedSpark::session, Map.of("BACKFILL_WAREHOUSE", warehouse.toString()));
    String page = Files.readString(Path.of("docs/guides/runbook.md"));
    Map<String, String> printed = new HashMap<>();
    List<String> totals = new ArrayList<>();
    for (String line :
        page.replace("\\\n", " ").lines().filter(line -> line.startsWith("backfill ")).toList()) {
      String[] words =
          Shell.words(
              line.substring("backfill ".length())
                  .replace("$BACKFILL_WAREHOUSE", warehouse.toString()));
      Ending ending = shell.run(words);
      assertThat(ending.exitCode()).as("%s%n%s", line, ending).isZero();
      printed.put(words[0], ending.out());
      totals.add(words[0] + " " + total("revenue") + " " + total("quarterly_revenue"));
    }

    String before = " " + WRONG + " " + WRONG;
    String after = " " + RIGHT + " " + RIGHT;
    assertThat(totals)
        .containsExactly(
            "run" + before,
            "plan" + before,
            "run" + before,
            "diff" + before,
            "report" + before,
            "publish" + after,
            "verify" + after,
            "undo" + before,
            "status" + before);
    assertThat(printed.get("plan")).contains("91 days", "logic-changed");
    assertThat(printed.get("status")).contains("refund-fix", "undone");
    assertThat(
            List.of(
                page,
                printed.get("run"),
                printed.get("diff"),
                Files.readString(warehouse.resolve("refund-fix.html"))))
        .allSatisfy(text -> assertThat(text).contains("208,268.28", "191,279.67"));
  }

  private String total(String table) {
    return SharedSpark.session()
        .read()
        .format("delta")
        .load(warehouse.resolve(table).toString())
        .selectExpr("sum(total_revenue)")
        .first()
        .getDecimal(0)
        .toPlainString();
  }
}
