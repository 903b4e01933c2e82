package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Evaluation;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a query means, as a user of whole commands meets it. */
class QueryMeaningTest {
  private static final String NEWEST =
      "SELECT dt AS day, sum(amount) AS total FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY updated_at DESC) AS n FROM o) WHERE n = 1 GROUP BY 1";
  private static final String NEWEST_ROWS =
      "SELECT dt AS day, id, amount FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY updated_at DESC) AS n FROM o) WHERE n = 1";
  private static final String DAILY = "(SELECT dt AS day, sum(amount) AS s FROM o GROUP BY 1)";

  @TempDir Path folder;

  /** Order 1 is 10 on the 1st and again 15 on the 2nd; 2 is 20 on the 1st; 3 is 40 on the 3rd. */
  private Warehouse shop(String sql) {
    Warehouse warehouse = new Warehouse(folder).asOf("2024-01-04");
    add(warehouse, "1=01=10", "2=01=20", "1=02=15", "3=03=40");
    return warehouse
        .set("sources.o { path = o, time-column = ts }")
        .set("tables.revenue { path = revenue, partition-column = day }")
        .sql(sql);
  }

  /** Rows are "id=day=amount". */
  private static void add(Warehouse warehouse, String... rows) {
    warehouse.append(
        "o",
        Stream.of(rows)
            .map(
                row ->
                    "(%s, TIMESTAMP '2024-01-%s 10:00:00', %s)"
                        .formatted((Object[]) row.split("=", -1)))
            .collect(
                joining(
                    ", ",
                    "SELECT id, ts, to_date(ts) AS dt, ts AS updated_at, amount FROM VALUES ",
                    " AS t(id, ts, amount)")));
  }

  private static Request.Builder threeDays() {
    return days("01-01", "01-03");
  }

  /** Pastes the first line of the refusal, comment and all. */
  private Warehouse answered(Warehouse warehouse, String expectedLine) {
    Throwable refusal = catchThrowable(() -> warehouse.attempt(threeDays()));
    assertThat(refusal).isInstanceOf(BackfillException.class);
    assertThat(folder.resolve("revenue")).doesNotExist();
    String line =
        refusal
            .getMessage()
            .lines()
            .map(String::strip)
            .filter(one -> one.startsWith("reads."))
            .findFirst()
            .orElseThrow();
    assertThat(line).startsWith(expectedLine);
    return warehouse.set("tables.revenue {\n" + line + "\n}");
  }

  static Stream<Arguments> ambiguous() {
    return Stream.of(
        arguments(
            "reads.o = all",
            "01-01=20 01-02=15 01-03=40",
            "SELECT last.dt AS day, sum(last.amount) AS total FROM (SELECT max(struct(updated_at, dt, amount)) AS last FROM o GROUP BY id) GROUP BY 1"),
        arguments(
            "reads.o = all",
            "01-01=20 01-02=15 01-03=40",
            "SELECT day, sum(amount) AS total FROM (SELECT max(dt) AS day, max_by(amount, updated_at) AS amount FROM o GROUP BY id) GROUP BY 1"),
        arguments(
            "reads.o = all",
            "01-01=30 01-02=45 01-03=85",
            "SELECT day, sum(s) OVER (ORDER BY day) AS total FROM " + DAILY),
        arguments(
            "reads.o = all",
            "01-01=30 01-02=45 01-03=85",
            "SELECT :partition AS day, sum(amount) AS total FROM o WHERE dt BETWEEN date_sub(:partition, 6) AND :partition"),
        arguments(
            "reads.o { before = 6d }",
            "01-01=30 01-02=45 01-03=85",
            "SELECT :partition AS day, sum(amount) AS total FROM o WHERE to_date(ts) BETWEEN date_sub(:partition, 6) AND :partition"),
        arguments(
            "reads.o { before = 6d }",
            "01-01=30 01-02=45 01-03=85",
            "SELECT c.day, sum(amount) AS total FROM (SELECT explode(sequence(DATE '2024-01-01', DATE '2024-01-31')) AS day) c JOIN o ON to_date(ts) BETWEEN c.day - 6 AND c.day WHERE c.day = :partition GROUP BY 1"),
        arguments(
            "reads.o = all",
            "01-01=30 01-02=45 01-03=85",
            "SELECT :partition AS day, sum(amount) AS total FROM (SELECT explode(sequence(DATE '2024-01-01', DATE '2024-01-31')) AS d) c JOIN o ON dt BETWEEN c.d - 6 AND c.d WHERE c.d = :partition"),
        arguments(
            "reads.o = all",
            "01-01=10 01-02=35 01-03=40",
            "SELECT day, sum(amount) AS total FROM (SELECT :partition AS day) LEFT JOIN (SELECT *, IF(id = 2, dt + 1, dt) AS booked FROM o) ON booked = day GROUP BY 1"));
  }

  @ParameterizedTest
  @MethodSource("ambiguous")
  @Tag("long")
  void aQueryOverSeveralDaysIsRefusedAndWithItsLineGivesWhatWasMeant(
      String line, String rows, String sql) {
    Warehouse warehouse = answered(shop(sql), line);

    warehouse.run(threeDays());

    assertThat(warehouse.rows("revenue")).containsExactly(rows.split(" ", -1));
  }

  @Test
  void aTableThatReadsAllIsOneCommitAndTheScheduledRunFollowsARowToAnotherDay() {
    Warehouse warehouse = answered(shop(NEWEST), "reads.o = all");
    assertThat(warehouse.run(threeDays()).table("revenue").evaluation()).isEqualTo(Evaluation.SPAN);
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=15", "01-03=40");

    add(warehouse, "2=04=25");
    Result night = warehouse.asOf("2024-01-05").run(Request.builder());

    assertThat(work(night))
        .containsExactly(
            "01-01 cleared input-changed",
            "01-02 unchanged input-changed",
            "01-03 unchanged input-changed",
            "01-04 written missing");
    assertThat(night.notes()).isEmpty();
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=15", "01-03=40", "01-04=25");
    assertThat(warehouse.version("revenue")).isEqualTo(1);
    assertThat(work(warehouse.run(Request.builder()))).isEmpty();
  }

  @Test
  @Tag("slow")
  void aTableThatReadsAllIsStagedRolledUpAndUndoneAndItsNewLogicWaitsForASelection() {
    Warehouse warehouse = shop(NEWEST).set("tables.revenue.reads.o = all").set(Warehouse.MONTHLY);
    warehouse.run(threeDays());
    warehouse.sql(NEWEST.replace("sum(amount)", "sum(2 * amount)"));

    assertThat(work(warehouse.run(Request.builder()))).isEmpty();
    warehouse.run(threeDays().stage().id("fix"));
    warehouse.engine().publish("fix");
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=150");

    add(warehouse, "2=03=1");
    Result night = warehouse.run(Request.builder());
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=112");

    warehouse.engine().undo(night.id());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=40", "01-02=30", "01-03=80");
    // With the 1st and the 3rd held back, a row that moves to or from them would count twice or not
    // at all.
    add(warehouse, "3=04=7");
    warehouse.asOf("2024-01-05").run(Request.builder());
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=30", "01-03=2", "01-04=14");
  }

  @Test
  @Tag("slow")
  void allTakesInRowsWithoutATimeAndKeepsItsRowsWhenTheSourceLosesItsOldDays() {
    Warehouse warehouse = shop(NEWEST).set("tables.revenue.reads.o = all");
    warehouse.run(threeDays());

    warehouse.query(
        "INSERT INTO @o VALUES (3, NULL, DATE '2024-01-03', TIMESTAMP '2024-01-03 11:00:00', 41)");
    assertThat(warehouse.run(Request.builder()).notes()).isEmpty();
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=15", "01-03=41");

    warehouse.query("DELETE FROM @o WHERE dt = '2024-01-01'");
    assertThat(errors(warehouse.attempt(Request.builder())))
        .contains("o had rows for 2024-01-01 and now has none");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=15", "01-03=41");
    assertThatThrownBy(() -> warehouse.set("sources.o.retention = 3d").plan(threeDays()))
        .hasMessageContaining("with reads.o = all it reads all of o");
  }

  @Test
  @Tag("slow")
  void aLineForOrdersDoesNotSpeakForRefunds() {
    Warehouse warehouse =
        shop("SELECT dt AS day, coalesce(sum(r.amount), 0) AS total FROM o LEFT JOIN r USING (id) GROUP BY 1")
            .set("sources.r { path = r, time-column = day }")
            .set("tables.revenue.reads.o = partition");
    warehouse.append("r", "SELECT * FROM VALUES (2, DATE '2024-01-03', 5) AS t(id, day, amount)");

    answered(warehouse, "reads.r = all").run(threeDays());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=5", "01-02=0", "01-03=0");
  }

  @Test
  @Tag("slow")
  void aMonthToDateOverOneDayBeforeIsRefused() {
    Warehouse warehouse =
        shop("SELECT day, sum(s) OVER (PARTITION BY trunc(day, 'MM') ORDER BY day) AS total FROM "
                + DAILY)
            .set("tables.revenue.reads.o.before = 1d");

    answered(warehouse, "reads.o = all").run(threeDays());

    assertThat(warehouse.rows("revenue")).containsExactly("01-01=30", "01-02=45", "01-03=85");
  }

  @Test
  @Tag("slow")
  void verifySaysThatAStatedWindowWasTooShort() {
    Warehouse warehouse = shop(NEWEST).set("tables.revenue.reads.o.after = 1d");
    add(warehouse, "2=03=21");
    warehouse.asOf("2024-01-09").run(threeDays());

    Result tooShort = warehouse.engine().verify(threeDays().build(), true, 0);
    assertThat(tooShort.status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(errors(tooShort)).matches("2024-01-01: The window of o is too short.*");

    warehouse.set("tables.revenue.reads.o.after = 2d").run(threeDays());
    assertThat(warehouse.engine().verify(threeDays().build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);

    warehouse.set("tables.revenue.reads.o = partition").run(threeDays());
    Result alone = warehouse.engine().verify(threeDays().build(), true, 0);
    assertThat(alone.status()).isEqualTo(Status.SUCCEEDED);
    assertThat(alone.notes())
        .singleElement()
        .asString()
        .contains("All history would give other rows for 2024-01-01.");
  }

  @Test
  void uniqueHoldsOverTheWholeTableAsItWouldBeStored() {
    Warehouse warehouse =
        shop(NEWEST_ROWS).set("tables.revenue { reads.o = all, checks.unique = [id] }");
    warehouse.run(threeDays());
    add(warehouse, "2=03=21");

    Result oneDay = warehouse.attempt(days("01-03", "01-03"));
    assertThat(oneDay.status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(errors(oneDay))
        .contains(
            "Check unique failed: repeated id", "\"id\":2", "[\"2024-01-01\",\"2024-01-03\"]");

    warehouse.run(threeDays());
    assertThat(warehouse.rows("revenue")).containsExactly("01-02=1=15", "01-03=2=21", "01-03=3=40");
  }

  @Test
  @Tag("slow")
  void uniqueCountsTheOldRowsOfAFailedDayAndALoadAfterAStage() {
    Warehouse warehouse =
        shop(NEWEST_ROWS)
            .set("tables.revenue { reads.o = all, checks { unique = [id], min-rows = 1 } }");
    warehouse.run(threeDays());
    add(warehouse, "2=03=21");

    assertThat(work(warehouse.attempt(threeDays().continueOnFailure())))
        .containsExactly(
            "01-01 failed input-changed",
            "01-02 unchanged input-changed",
            "01-03 failed input-changed");

    warehouse.set("tables.revenue.checks.min-rows = 0").run(threeDays().stage().id("fix"));
    warehouse.query("INSERT INTO @revenue VALUES (DATE '2024-01-09', 3, 1)");
    assertThatThrownBy(() -> warehouse.engine().publish("fix"))
        .hasMessageContaining("Check unique failed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT dt AS day, sum(amount) AS total FROM o GROUP BY 1",
        "SELECT dt AS day, sum(amount) AS total FROM o GROUP BY 1 HAVING sum(amount) > 10",
        "SELECT dt AS day, sum(amount) AS total FROM o WHERE dt = :partition GROUP BY 1"
      })
  @Tag("slow")
  void aDayFromAnotherColumnNeedsNoLineButARowThatDisagreesStopsItsPartition(String sql) {
    Warehouse warehouse = shop(sql);
    warehouse.run(threeDays());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=30", "01-02=15", "01-03=40");

    warehouse.query(
        "INSERT INTO @o VALUES (4, TIMESTAMP '2024-01-02 10:00:00', DATE '2024-01-03', NULL, 1)");

    assertThat(errors(warehouse.attempt(threeDays())))
        .startsWith("2024-01-02: The query gave 1 row of another partition, 2024-01-03");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      CAST(ts AS DATE)                | 03-30=3 03-31=4
      to_date(ts, 'yyyy-MM-dd HH:mm') | 03-30=1 03-31=6
      """)
  @Tag("slow")
  void aTimeThatClocksSkipCountsAsInPlainSqlWhateverTheBatch(String day, String rows) {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("time-zone = America/Nuuk")
            .set("sources.o { path = o, time-column = ts, time-format = \"yyyy-MM-dd HH:mm\" }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT " + day + " AS day, sum(amount) AS total FROM o GROUP BY 1");
    warehouse.append(
        "o",
        "SELECT * FROM VALUES ('2024-03-30 12:00', 1), ('2024-03-31 12:00', 4) AS t(ts, amount)");
    warehouse.run(days("03-29", "04-01"));
    warehouse.query("INSERT INTO @o VALUES ('2024-03-30 23:30', 2)");

    warehouse.run(days("03-29", "04-01").batchSize(1));
    assertThat(warehouse.rows("revenue")).containsExactly(rows.split(" ", -1));

    assertThat(work(warehouse.run(days("03-29", "04-01").force())))
        .allMatch(one -> one.contains("unchanged"));
    assertThat(warehouse.engine().verify(days("03-29", "04-01").build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);
  }

  @Test
  @Tag("slow")
  void aRefusedQueryStopsOnlyItsTableAndItsReadersInTheScheduledRun() {
    Warehouse warehouse =
        shop("SELECT dt AS day, sum(amount) AS total FROM o GROUP BY 1")
            .set(Warehouse.MONTHLY)
            .set(
                "tables.counts { path = counts, partition-column = dt, sql = \"SELECT dt, count(*) AS n FROM o GROUP BY 1\" }");
    warehouse.asOf("2024-01-02").run(days("01-01", "01-01"));
    List<String> faults =
        List.of(
            "tables.revenue.sql = \"" + NEWEST + "\"",
            "tables.revenue.sql = \"SELECT dt AS day, sum(amount) AS renamed FROM o GROUP BY 1\"",
            "tables.revenue.sql = \"SELEC 1\"",
            "tables.revenue.sql = \"SELECT * FROM v\", views.v.sql = \"SELECT FROM (\"");

    for (int i = 0; i < faults.size(); i++) {
      Result night =
          warehouse.set(faults.get(i)).asOf("2024-01-0" + (i + 3)).attempt(Request.builder());

      assertThat(night.status()).isEqualTo(Status.FAILED);
      assertThat(night.notes()).anyMatch(note -> note.startsWith("Left out: revenue, monthly."));
      assertThat(work(night, "counts")).singleElement().asString().startsWith("01-0" + (i + 2));
    }
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=30");
    assertThatThrownBy(() -> warehouse.plan(threeDays())).isInstanceOf(BackfillException.class);
  }

  @Test
  @Tag("slow")
  void aChangeToASqlFunctionIsAChangeOfLogic() {
    assumeFalse(
        SharedSpark.session().version().startsWith("3."), "SQL functions came with Spark 4");
    Warehouse warehouse =
        Warehouse.threeDays(folder).sql("SELECT day, with_fee(amount) AS total FROM orders");
    warehouse.query("CREATE OR REPLACE FUNCTION with_fee(x INT) RETURNS INT RETURN x + 1");
    warehouse.run(days("01-01", "01-01"));
    assertThat(work(warehouse.plan(days("01-01", "01-01")))).isEmpty();

    warehouse.query("CREATE OR REPLACE FUNCTION with_fee(x INT) RETURNS INT RETURN x + 2");
    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written logic-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=12");
  }

  @Test
  @Tag("slow")
  void planNamesARandomIvAndVerifyGivesItAsTheReason() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .sql(
                "SELECT day, aes_encrypt(string(amount), '0123456789abcdef') AS hidden FROM orders");
    assertThat(warehouse.plan(days("01-01", "01-01")).notes())
        .singleElement()
        .asString()
        .contains("aes_encrypt()");
    warehouse.run(days("01-01", "01-01"));
    assertThat(errors(warehouse.engine().verify(days("01-01", "01-01").build(), true, 0)))
        .contains("aes_encrypt(), which draws a random IV");
  }
}
