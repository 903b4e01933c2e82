package dev.backfill.service;

import static dev.backfill.testing.Sales.bothDays;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.DiffOptions;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Result;
import dev.backfill.api.TableResult;
import dev.backfill.diff.DiffRequest;
import dev.backfill.event.Event;
import dev.backfill.io.FileAccess;
import dev.backfill.report.text.Terminal;
import dev.backfill.report.text.TextReport;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Sales;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExplanationTest {
  private Path folder;
  private Warehouse warehouse;

  /** Two days are built. Then the first is given a late row, and the second stays up to date. */
  @BeforeEach
  void build(@TempDir Path temporary) {
    folder = temporary;
    warehouse =
        Sales.in(folder)
            .set("time-zone = America/Havana")
            .set(Warehouse.MONTHLY)
            .set(
                "tables.revenue { segments = [country], measures { total = sum, mean = \"total / units\" } }");
    warehouse.run(bothDays());
    Sales.add(warehouse, "01-01=DE=5", "01-01=null=1");
  }

  private static List<String> lines(Result result) {
    TableResult table = result.table("revenue");
    Function<Impact, String> total =
        impact ->
            Stream.of(impact.before(), impact.after())
                .map(side -> Measure.sumOf("total").valueIn(side).orElseThrow().toPlainString())
                .collect(joining(">"));
    return Stream.concat(
            Stream.of(total.apply(table.total())),
            table.explanation().segments().stream()
                .map(
                    segment ->
                        (segment.other() ? "rest" : segment.value())
                            + " "
                            + total.apply(segment.impact())))
        .toList();
  }

  private Result diff(String id, DiffOptions options) {
    Operator operator = warehouse.engine();
    DiffRequest wanted =
        new DiffRequest(
            options,
            DiffRequest.Depth.DIFF,
            new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration())::writer);
    return id == null
        ? operator.service().diff(operator.caller(), bothDays().tables("revenue").build(), wanted)
        : operator.service().diffOf(operator.caller(), id, wanted);
  }

  @Test
  @Tag("long")
  void everyCommandTellsTheSameStoryOverTheWholeRangeEvenAfterALaterRewriteAndAnUndo()
      throws IOException {
    List<String> story = List.of("150>156", "DE 40>45", "null 50>51", "rest 60>60");
    List<String> rows =
        List.of(
            "change,day,country,old_total,new_total,old_units,new_units",
            "added,2024-01-01,,,1,,1",
            "changed,2024-01-01,DE,10,15,1,2");
    Path file = folder.resolve("rows.csv");
    DiffOptions withRows = DiffOptions.DEFAULT.withRows(file.toString());

    assertThat(lines(diff(null, withRows))).as("a selection").isEqualTo(story);
    assertThat(Files.readAllLines(file)).isEqualTo(rows);
    assertThat(lines(warehouse.run(bothDays().stage().id("late")))).as("staging").isEqualTo(story);
    assertThat(lines(diff("late", DiffOptions.DEFAULT))).as("a stage").isEqualTo(story);
    List<Event> heard = new ArrayList<>();
    warehouse.copy().listener(heard::add).engine().publish("late");
    assertThat(lines(((Event.Ended) heard.get(heard.size() - 1)).result()))
        .as("what the webhook hears")
        .isEqualTo(story);

    warehouse.sql(Sales.DOUBLED).run(bothDays().id("later"));
    Files.delete(file);
    Result past = diff("late", withRows.withTables("revenue"));
    assertThat(lines(past)).as("from the backups").isEqualTo(story);
    assertThat(Files.readAllLines(file)).isEqualTo(rows);
    assertThat(
            past.table("revenue")
                .explanation()
                .measures()
                .get(1)
                .valueIn(past.table("revenue").total().after())
                .orElseThrow())
        .isEqualByComparingTo("22.2857142857143");
    assertThat(lines(warehouse.engine().undo("later")))
        .containsExactly("312>156", "FR 120>60", "null 102>51", "DE 90>45");
    assertThat(diff("late", DiffOptions.DEFAULT).table("monthly").total())
        .extracting(impact -> impact.after().sums().get("total").intValue())
        .isEqualTo(156);
  }

  @Test
  void rowsThatAreGoneAreSaidToBeAndTheLinesStillAddUp() {
    warehouse.run(bothDays().id("late"));
    warehouse.query("DELETE FROM @revenue WHERE total = 15");

    Result result = diff("late", DiffOptions.DEFAULT);

    assertThat(lines(result)).containsExactly("150>156", "rest 150>156");
    assertThat(result.notes())
        .anyMatch(note -> note.contains("the rows of 2024-01-01 are in no table or backup"));
    assertThatThrownBy(
            () ->
                diff(
                    "late",
                    DiffOptions.DEFAULT.withTables("revenue").withRows(warehouse.path("rows.csv"))))
        .hasMessageContaining("of 2024-01-01 are in no table");
    assertThat(folder.resolve("rows.csv")).doesNotExist();
  }

  @Test
  @Tag("long")
  void badQuestionsGetAPlainAnswer() {
    warehouse.run(bothDays().stage().id("late"));
    DiffOptions rows = DiffOptions.DEFAULT.withRows(warehouse.path("rows.csv"));

    assertThatThrownBy(() -> diff("late", DiffOptions.DEFAULT.withBy("contry")))
        .hasMessageContaining("pass --by with one of:")
        .hasMessageContaining("country");
    assertThatThrownBy(() -> diff(null, DiffOptions.DEFAULT.withBy("contry")))
        .hasMessageContaining("no table of this diff has that column");
    assertThatThrownBy(() -> diff("late", rows)).hasMessageContaining("one of: revenue, monthly");
    assertThatThrownBy(() -> warehouse.with("tables.revenue.measures.country=sum").plan(bothDays()))
        .hasMessageContaining("country is STRING, and has no sum");
    assertThatThrownBy(() -> warehouse.with("tables.revenue.segments=[region]").plan(bothDays()))
        .hasMessageContaining("the table has no column region");
    assertThat(diff("late", rows.withTables("monthly").withBy("month")).notes())
        .anyMatch(note -> note.contains("Wrote 2 rows") && note.contains("It has no key"));
    assertThat(diff("late", DiffOptions.DEFAULT.withBy("COUNTRY")).notes())
        .containsExactly("monthly has no column COUNTRY, so it is not split by that.");
  }

  @Test
  void moneyThatMovesBetweenSegmentsLeadsThoughNoSumChanges() {
    warehouse.run(bothDays());
    warehouse
        .set("tables.revenue.key = []")
        .sql(
            "SELECT day, translate(country, 'DEFR', 'FRDE') AS country, sum(amount) AS total, count(*) AS units FROM orders GROUP BY 1, 2");

    String text =
        new TextReport(Terminal.PLAIN, UnaryOperator.identity())
            .diff(diff(null, DiffOptions.DEFAULT), false);

    assertThat(text)
        .contains("2 of 2 days with differences", "By country, in total", "45 -> 60 (+15)");
  }
}
