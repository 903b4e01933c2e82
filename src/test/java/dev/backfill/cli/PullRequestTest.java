package dev.backfill.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Sales;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PullRequestTest {
  private static final String DAYS = " --changed --start 2024-01-01 --end 2024-01-02";

  @TempDir Path folder;
  @TempDir Path checkout;

  private String run(Warehouse warehouse, String command) {
    warehouse.save();
    Shell.Ending ending =
        new Shell(SharedSpark::session, Map.of())
            .run(command + " -c '" + warehouse.path("pipeline.conf") + "'");
    assertThat(ending.exitCode()).as("%s", ending).isZero();
    return ending.out();
  }

  private String comment(Warehouse warehouse, String flags) throws IOException {
    run(warehouse, "diff" + DAYS + flags + " --markdown '" + checkout.resolve("comment.md") + "'");
    return Files.readString(checkout.resolve("comment.md"));
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.sorted().toList();
    }
  }

  @Test
  void theCommentHasTheMoneyOfWhatChangedAndProductionIsOnlyRead() throws IOException {
    Warehouse warehouse =
        Sales.in(folder)
            .set(Warehouse.MONTHLY)
            .set("tables.revenue.segments = [country]")
            .set(
                "tables.other { path = other, partition-column = day, sql = \"SELECT day, count(*) AS n FROM orders GROUP BY 1\" }");
    warehouse.run(Sales.bothDays());
    assertThat(comment(warehouse, "")).contains("No table's logic differs");
    List<Path> before = files();

    String comment = comment(warehouse.sql(Sales.DOUBLED), "");

    assertThat(comment)
        .contains(
            "from 150 to 300",
            "#### <code>monthly</code>",
            "| <code>DE</code> | 40 | 80 | **+40** |",
            "+" + Sales.DOUBLED,
            "--full",
            "--stage")
        .doesNotContain("<code>other</code>", "The rows that move most");
    assertThat(comment(warehouse, " --sample-rows")).contains("The rows that move most");
    assertThat(files()).isEqualTo(before);

    long version = warehouse.version("other");
    Sales.add(warehouse, "01-01=DE=1");
    run(warehouse, "run" + DAYS);
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=302");
    assertThat(warehouse.version("other")).isEqualTo(version);
  }

  @Test
  void aViewCanBeShown() {
    assertThat(run(Sales.in(folder), "show --table paid --dates 2024-01-01"))
        .contains("FR", "20")
        .doesNotContain("40");
  }

  @Test
  void theCommandIsTheChangeThatWasShownWhateverElseIsUnfinished() throws IOException {
    Warehouse warehouse =
        Sales.in(folder)
            .set("vars.factor = 1")
            .sql(Sales.SQL.replace("sum(amount)", "sum(amount * :factor)"));
    warehouse.run(Sales.bothDays());
    run(
        warehouse,
        "run --table revenue --start 2024-01-01 --end 2024-01-02 --force --where \"country='DE'\" --max-partitions 1");

    assertThat(comment(warehouse, " --no-downstream --set vars.factor=2"))
        .contains("from 150 to 300")
        .containsPattern(
            "run --full --table revenue --no-downstream --stage .* --set vars.factor=2");
  }
}
