package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.TableResult;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class EnvironmentTest {
  private Path folder;
  private Warehouse production;
  private Warehouse dev;
  private List<String> productionFiles;

  @BeforeEach
  void build(@TempDir Path temporary) throws IOException {
    folder = temporary;
    production = Sales.in(folder).set(Warehouse.MONTHLY).set("environments.dev.root = dev");
    production.run(bothDays());
    productionFiles = filesOutsideDev();
    dev = production.in("dev").sql(Sales.DOUBLED);
  }

  @AfterEach
  void nothingOutsideTheRootWasWritten() throws IOException {
    assertThat(filesOutsideDev()).isEqualTo(productionFiles);
  }

  private List<String> filesOutsideDev() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files
          .filter(file -> !file.equals(folder) && !file.startsWith(folder.resolve("dev")))
          .map(file -> file + " " + file.toFile().lastModified())
          .sorted()
          .toList();
    }
  }

  @Test
  void whatItHasNotBuiltIsReadFromProductionAndAnUndoGoesBackToThat() {
    Result result = dev.run(Request.builder().dates("2024-01-01").tables("revenue").id("try"));

    assertThat(dev.rows("dev/revenue")).containsExactly("01-01=DE=20=2", "01-01=FR=40=2");
    assertThat(dev.rows("dev/monthly")).containsExactly("01-01=180");
    assertThat(result.notes()).anyMatch(note -> note.contains("of revenue from production"));
    assertThat(Rows.work(dev.plan(Request.builder().dates("2024-01-01")), "monthly")).isEmpty();
    assertThat(dev.engine().describe("try").undoCommand()).isEqualTo("undo try --env dev");

    dev.engine().undo("try");
    dev.run(bothDays().tables("monthly"));
    assertThat(dev.rows("dev/monthly")).containsExactly("01-01=150");
  }

  @Test
  void aPartitionThatItBuiltEmptyHidesProductions() {
    dev.sql(Sales.SQL.replace("paid", "paid WHERE day(day) = 1"))
        .run(Request.builder().dates("2024-01-02"));

    assertThat(dev.rows("dev/monthly")).containsExactly("01-01=30");
  }

  @Test
  void aPlusTakesWhatTheTableReadsAndAStageIsPublishedInsideTheEnvironment() {
    Result staged =
        dev.run(Request.builder().dates("2024-01-01").tables("+monthly").stage().id("try"));
    dev.engine().publish("try");

    assertThat(staged.table("revenue").count(Outcome.STAGED)).isEqualTo(31);
    assertThat(dev.rows("dev/monthly")).containsExactly("01-01=300");
  }

  @Test
  void aDiffComparesWithProductionAlsoWhereTheEnvironmentIsUpToDate() {
    dev.run(bothDays());

    Result diff = dev.engine().diff(bothDays().build());

    for (String table : List.of("revenue", "monthly")) {
      Impact impact = diff.table(table).impact();
      assertThat(
              List.of(
                  impact.before().sums().get("total").intValue(),
                  impact.after().sums().get("total").intValue()))
          .containsExactly(150, 300);
    }
    assertThat(diff.table("revenue").partitions().get(1).rowChanges())
        .isEqualTo(new RowChanges(0, 0, 3));
  }

  @Test
  void aPartialBackfillStartsFromProductionsRows() {
    dev.run(bothDays().tables("revenue").where("country = 'DE'"));

    assertThat(dev.rows("dev/revenue"))
        .containsExactly(
            "01-01=DE=20=2", "01-01=FR=20=1", "01-02=DE=60=2", "01-02=FR=40=1", "01-02=null=50=1");
  }

  @Test
  void columnsThatProductionLacksOrHoldsInAnotherTypeAreNotReadInSilence() {
    dev.sql("SELECT day, country, array(sum(amount)) AS total, 1 AS added FROM paid GROUP BY 1, 2")
        .set(
            "tables.monthly.sql = \"SELECT trunc(day, 'MM') AS month, sum(total[0]) AS total FROM revenue GROUP BY 1\"");

    Result result = dev.attempt(Request.builder().dates("2024-01-01"));

    assertThat(Rows.errors(result)).contains("Production has revenue.total in another type");
    assertThat(result.notes()).anyMatch(note -> note.contains("lacks added in production"));
    dev.run(bothDays().tables("+monthly"));
    assertThat(dev.rows("dev/monthly")).containsExactly("01-01=150");
  }

  @Test
  void aRunTellsItsChangeAgainstProduction() {
    Result run = dev.set("tables.revenue.segments = [country]").run(bothDays().id("try"));

    for (Result result : List.of(run, dev.engine().diffOf("try"))) {
      TableResult table = result.table("revenue");
      assertThat(table.total().before().sums().get("total")).isEqualByComparingTo("150");
      assertThat(table.total().after().sums().get("total")).isEqualByComparingTo("300");
      assertThat(table.explanation().segments())
          .extracting(line -> line.impact().before().sums().get("total").intValue())
          .containsExactly(60, 50, 40);
    }
  }
}
