package dev.backfill.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.testing.ConsoleClient;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the pages say of real tables, as those change under them. */
@Tag("slow")
class TruePagesTest {
  private static final String CHECKED = "The inputs were checked at";

  @TempDir Path folder;

  @Test
  void aTableThatCannotBeCheckedLeavesTheOthersAsTheyStand() throws IOException {
    Warehouse warehouse = Sales.in(folder).set(Warehouse.MONTHLY);
    warehouse.run(Sales.bothDays());
    Sales.add(warehouse, "01-01=DE=1");
    warehouse
        .set("tables.revenue.first-partition = 2023-12-30")
        .set("sources.gone { path = gone, time-column = day }")
        .set(
            "tables.broken { path = broken, partition-column = day, sql = \"SELECT day FROM gone\" }");
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());

      assertThat(user.await("/", CHECKED).text())
          .contains(
              "paid view, from orders",
              "orders got late rows.",
              "revenue is out of date",
              "monthly table by month, from revenue");
      assertThat(user.await("/tables/broken", "It could not be checked.").text()).contains("gone");
      assertThat(user.await("/tables/revenue", CHECKED).text())
          .contains("1 day: 2024-01-01", "2023-12-30 to 2023-12-31");

      Sales.add(warehouse, "01-02=DE=1");
      assertThat(user.get("/tables/revenue").text()).contains("1 day out of date");
      user.await("/tables/revenue", "2 days out of date");

      warehouse.set("views.paid.sql = \"SELECT * FROM orders WHERE amount > 15\"").save();
      assertThat(user.await("/tables/revenue", "How the query changed").text())
          .contains("amount > 0", "amount > 15");
    }
  }

  @Test
  void aButtonActsOnTheFormAsItStandsAndOnlyOnce() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      String edited =
          user.await("/new?start=2024-01-01&end=2024-01-02&mode=write", "Write now")
              .press("run", "start=2024-01-01&end=2024-01-01&mode=stage");
      assertThat(user.post("/new", edited).head())
          .contains("Location: /new?", "mode=stage", "edited=yes");
      assertThat(folder.resolve("state")).doesNotExist();

      assertThat(user.get("/new?end=2024-01-02").text()).contains("fill in First");
      String form = user.begin("queue", "dates=2024-01-02&mode=write&id=asked");
      user.await("/backfills/asked", "It waits for the next scheduled run.");
      user.post("/new", form);
      assertThat(user.await("/new?dates=2024-01-02&mode=write", "queued already").body())
          .doesNotContain("id=\"queue\"");
      assertThat(warehouse.engine().status(List.of()).backfills()).hasSize(1);

      warehouse.engine().resume("asked");
      assertThat(user.await("/backfills/asked", "asked finished").text())
          .doesNotContain("queued it", "waits for");
    }
  }

  @Test
  void aStageThatIsStoppedKeepsItsDaysAndOnlyAReasonDiscardsThem() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    warehouse
        .engine()
        .request(
            Sales.bothDays().stage().id("slow").batchSize(1).pause(Duration.ofHours(1)).build());
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      user.confirm("/backfills/slow/resume", "");
      String stop = user.await("/backfills/slow", "1 of 2 days").form("/backfills/slow/stop");
      user.post("/backfills/slow/stop", stop);
      assertThat(user.await("/backfills/slow", "It has staged 1 partition.").body())
          .contains("id=\"ended\" class=\"alert warn\"")
          .doesNotContain("nothing was left out");
      user.post("/backfills/slow/stop", stop);
      assertThat(user.confirm("/backfills/slow/discard", "").head())
          .contains("Location: /backfills/slow/discard");

      user.confirm("/backfills/slow/resume", "");
      user.await("/backfills/slow", "It waits to be published.");
      warehouse.run(Sales.bothDays().stage().id("rival"));
      assertThat(user.await("/backfills/slow/discard", "staged so far").text())
          .contains("2 partitions");
      user.confirm("/backfills/slow/discard", "doubled");
      assertThat(user.await("/backfills/slow", "none of its rows is in a table").text())
          .contains("doubled");
    }
  }

  @Test
  void afterAnUndoTheDiffIsTrueAndHistoryFindsADayAndAWord() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    warehouse.run(Request.builder().range("2023-12-31", "2024-01-02").id("load"));
    warehouse.sql(Sales.DOUBLED).run(Sales.bothDays().stage().id("fix"));
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      user.confirm("/backfills/fix/publish", "audited");
      user.await("/backfills/fix", "Publishing fix succeeded.");
      warehouse.engine().undo("fix");
      warehouse.with("tables.revenue.backup=false").run(Sales.bothDays().stage().id("again"));

      assertThat(user.await("/backfills/again", "id=\"to-publish\"").text())
          .contains("sum(amount) AS total", "sum(amount * 2)")
          .doesNotContain("same text");
      assertThat(user.await("/backfills/undo-fix", "id=\"figures-").text())
          .contains("Not run")
          .doesNotContainIgnoringCase("passed");
      user.await("/backfills/again/publish", "This cannot be undone in revenue");
      assertThat(user.get("/history?q=audited").body())
          .contains("/backfills/fix")
          .doesNotContain("/backfills/load");
      assertThat(user.get("/history?q=2024-01-01").body()).contains("/backfills/load");
    }
  }
}
