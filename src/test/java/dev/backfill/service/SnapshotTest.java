package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Segment;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.event.Event;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Crm;
import dev.backfill.testing.Home;
import dev.backfill.testing.Operator;
import dev.backfill.testing.Rows;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SnapshotTest {
  @TempDir Path folder;

  private Crm loaded(Home home) {
    Crm crm =
        new Crm(folder, home)
            .orders("01-01 ann=10", "01-02 ann=20", "01-03 ann=30", "01-03 bob=1")
            .firstCustomers("ann=DE", "bob=FR");
    crm.on("01-02").run(days("01-01", "01-01"));
    return crm;
  }

  @Test
  void eachDayKeepsTheCustomersOfItsOwnNightAlsoInAFix() {
    keepsThePast(Home.DELTA_BY_PATH);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_NAME", "ICEBERG"})
  void keepsThePast(Home home) {
    Crm crm = loaded(home);
    long unchanged = crm.warehouse.version("versions");
    crm.night("01-03");
    assertThat(crm.warehouse.version("versions")).as("no change, no commit").isEqualTo(unchanged);

    Result night = crm.customers("ann=NL", "eve=GB").night("01-04");
    assertThat(Rows.work(night)).containsExactly("01-03 written missing");
    assertThat(night.notes())
        .contains("customers was captured at 2024-01-04T01:00:00Z. Versions opened: 2. Closed: 2.");
    assertThat(crm.isUpToDate("01-04")).isTrue();

    crm.customers("ann=US", "eve=GB")
        .warehouse
        .sql(Crm.BY_COUNTRY.replace("sum(amount)", "sum(amount * 2)"));
    List<Event> events = new ArrayList<>();
    crm.on("01-05").listener(events::add).run(days("01-01", "01-03"));
    assertThat(crm.warehouse.rows("revenue"))
        .containsExactly("01-01=DE=20", "01-02=DE=40", "01-03=NL=60", "01-03=null=2");
    assertThat(events)
        .as("a batch that ran per partition says so")
        .noneMatch(Event.Note.class::isInstance);
    assertThat(crm.history())
        .containsExactly(
            "ann=DE=01-02=01-04",
            "ann=NL=01-04=01-05",
            "ann=US=01-05=null",
            "bob=FR=01-02=01-04",
            "eve=GB=01-04=null");
  }

  @Tag("slow")
  @Test
  void latestIsACorrectionThatLastsThroughAStageAndLateRowsUntilItIsUndone() {
    Crm crm = loaded(Home.DELTA_BY_PATH).customers("ann=NL");
    Request.Builder latest = days("01-01", "01-01").latest("customers");
    assertThat(
            crm.on("01-03").engine().diff(latest.build()).table("revenue").explanation().segments())
        .extracting(Segment::value)
        .containsExactlyInAnyOrder("DE", "NL");
    assertThat(crm.history()).as("diff captures nothing").hasSize(2);

    crm.on("01-03").run(latest.stage().id("moved"));
    crm.customers("ann=US").night("01-04");
    crm.on("01-04").engine().publish("moved");
    crm.orders("01-01 ann=5").night("01-05");
    assertThat(crm.warehouse.rows("revenue")).contains("01-01=NL=15");
    assertThat(crm.isUpToDate("01-05")).isTrue();

    crm.on("01-05").engine().undo("moved");
    assertThat(crm.warehouse.rows("revenue")).contains("01-01=DE=15");
    assertThat(crm.history()).as("undo leaves the history").hasSize(4);
  }

  @Tag("slow")
  @ParameterizedTest
  @EnumSource(names = {"DELTA_BY_PATH", "ICEBERG"})
  void aCrashARivalAndAClockThatGoesBackLeaveOneUnbrokenHistory(Home home) {
    Crm crm = new Crm(folder, home).firstCustomers("ann=DE", "null=null");
    crm.orders("01-01 ann=1");
    Request.Builder capture = Request.builder().tables("customers").noDownstream();
    crm.on("01-02").run(capture);

    crm.customers("ann=NL", "null=null");
    assertThatThrownBy(() -> crm.on("01-03").listener(AtStep.crash(Step.COMMITTED, 1)).run(capture))
        .isInstanceOf(AtStep.Crash.class);

    crm.customers("ann=US", "null=null");
    AtStep rival =
        new AtStep(
            Step.BACKED_UP, 1, () -> crm.customers("ann=GB", "null=null").on("01-04").run(capture));
    crm.on("01-05").listener(rival).run(capture);
    assertThat(rival.fired()).isTrue();

    crm.customers("ann=FR", "null=CH").on("01-01").run(capture);
    assertThat(crm.history())
        .containsExactly(
            "ann=DE=01-02=01-03",
            "ann=FR=01-05=null",
            "ann=GB=01-04=01-05",
            "ann=NL=01-03=01-04",
            "ann=US=01-05=01-05",
            "null=CH=01-05=null",
            "null=null=01-02=01-05");
    assertThat(
            Rows.of(
                crm.warehouse.query(
                    "SELECT count(*) FROM (SELECT *, lead(valid_from) OVER (PARTITION BY customer ORDER BY valid_from) AS next FROM @versions) WHERE NOT (valid_to <=> next) OR valid_to <= valid_from")))
        .containsExactly("0");
    assertThat(crm.on("01-05").engine().status(List.of()).snapshots().get(0).captures())
        .isEqualTo(5);
  }

  @Tag("slow")
  @Test
  void aCaptureThatFailsStopsOnlyItsReadersAndLosesNothing() {
    Crm crm = loaded(Home.DELTA_BY_PATH);
    crm.warehouse.set(
        "tables.totals { path = totals, partition-column = day, sql = \""
            + Warehouse.REVENUE_SQL
            + "\" }");
    crm.on("01-02").run(days("01-01", "01-01").tables("totals"));

    Result repeated = crm.customers("ann=DE", "ann=NL").on("01-03").attempt(Request.builder());
    assertThat(repeated.status()).isEqualTo(Status.FAILED);
    assertThat(repeated.notes().toString())
        .contains("Left out: customers, revenue", "2 for {\"customer\":\"ann\"}");
    assertThat(Rows.work(repeated, "totals")).containsExactly("01-02 written missing");

    crm.warehouse.query("DELETE FROM @crm");
    assertThatThrownBy(() -> crm.on("01-03").run(days("01-02", "01-02")))
        .hasMessageContaining("every key would count as gone");

    crm.customers("ann=NL", "bob=FR")
        .warehouse
        .query("ALTER TABLE @versions ADD CONSTRAINT known CHECK (country <> 'NL')");
    Result rejected = crm.on("01-04").attempt(Request.builder());
    assertThat(Rows.work(rejected)).containsExactly("01-02 failed missing", "01-03 failed missing");
    assertThat(Rows.work(rejected, "totals")).containsExactly("01-03 written missing");
    assertThat(crm.history()).containsExactly("ann=DE=01-02=null", "bob=FR=01-02=null");

    crm.warehouse.drop("versions");
    assertThatThrownBy(() -> crm.on("01-04").run(days("01-02", "01-02")))
        .hasMessageContaining("no longer holds the rows that were captured");
  }

  @Tag("slow")
  @Test
  void columnsMayComeAndGoButAnEditedHistoryMakesItsReadersStale() {
    Crm crm = loaded(Home.DELTA_BY_PATH);
    crm.warehouse.set("snapshots.customers.sql = \"SELECT *, 'gold' AS tier FROM crm\"");
    crm.night("01-03");
    assertThat(
            Rows.of(
                crm.warehouse.query(
                    "SELECT tier, date(valid_from) FROM @versions WHERE customer = 'ann'")))
        .containsExactly("gold=01-03", "null=01-02");
    crm.warehouse.set("snapshots.customers.sql = \"SELECT * FROM crm\"");
    assertThat(Rows.work(crm.night("01-04"))).containsExactly("01-03 written missing");
    assertThat(crm.isUpToDate("01-04")).isTrue();

    crm.warehouse.query(
        "UPDATE @versions SET country = 'AT' WHERE customer = 'ann' AND date(valid_from) = '2024-01-03'");
    assertThat(
            Rows.work(
                crm.on("01-04")
                    .run(Request.builder().full().force().tables("customers").dates("2024-01-02"))))
        .containsExactly("01-02 written input-changed");
    assertThat(crm.warehouse.rows("revenue")).contains("01-01=DE=10", "01-02=AT=20");
  }

  @Tag("slow")
  @Test
  void aWholeTableSeesTheLatestAndAllGivesEveryVersionAndAnEnvironmentCapturesNothing() {
    Crm crm = loaded(Home.DELTA_BY_PATH);
    crm.warehouse
        .set("tables.now { path = now, grain = none, sql = \"SELECT * FROM customers\" }")
        .set(
            "tables.moves { path = moves, grain = none, reads.customers = all, sql = \"SELECT customer, count(valid_to) AS moves FROM customers GROUP BY 1\" }")
        .set("environments.dev.root = dev");
    crm.night("01-03");
    crm.customers("ann=NL", "bob=FR");

    crm.on("01-04")
        .in("dev")
        .clock(Clock.fixed(Instant.parse("2024-01-04T00:30:00Z"), ZoneOffset.UTC))
        .run(days("01-02", "01-03"));
    assertThat(crm.warehouse.rows("dev/revenue"))
        .containsExactly("01-02=DE=20", "01-03=FR=1", "01-03=NL=30");
    assertThat(crm.on("01-04").plan(Request.builder()).notes())
        .contains(
            "A run first captures customers, whose rows have changed since its last capture.");
    assertThat(crm.history()).hasSize(2);

    crm.night("01-04");
    assertThat(crm.warehouse.rows("now")).containsExactly("ann=NL", "bob=FR");
    assertThat(crm.warehouse.rows("moves")).containsExactly("ann=1", "bob=0");
    assertThat(crm.on("01-04").engine().verify(Request.builder().build(), true, 0).status())
        .isEqualTo(Status.SUCCEEDED);
  }

  @Tag("slow")
  @Test
  void anIdleRunNeedsNoSparkUntilTheSourceChangesOrADayEnds() {
    Crm crm = loaded(Home.DELTA_BY_PATH);
    AtomicInteger starts = new AtomicInteger();
    Consumer<String> run =
        day -> crm.on(day).whenSparkStarts(starts::incrementAndGet).run(days("01-01", "01-01"));
    run.accept("01-02");
    run.accept("01-02");
    assertThat(starts).hasValue(1);
    run.accept("01-03");
    assertThat(starts).hasValue(2);
    crm.customers("ann=NL");
    run.accept("01-03");
    assertThat(starts).hasValue(3);
    assertThat(crm.history()).contains("ann=NL=01-03=null");
  }

  @Test
  void aTestIsGivenASnapshotAndMistakesAreRefusedBeforeAnyWrite() {
    Crm crm = new Crm(folder, Home.DELTA_BY_PATH).orders("01-01 ann=10").firstCustomers("ann=DE");
    Operator tester =
        crm.warehouse
            .copy()
            .set(
                "tests.joins { table = revenue, partition = 2024-01-01, given.orders = [{ day = 2024-01-01, customer = x, amount = 3 }], given.customers = [{ customer = x, country = IT }], expect = [{ country = IT, total = 3 }] }")
            .engine();
    assertThat(tester.service().test(tester.caller(), List.of(), List.of()).status())
        .isEqualTo(Status.SUCCEEDED);

    Map.of(
            "snapshots.customers.key = null", "snapshots.customers.key is missing",
            "snapshots.customers.key = [id]", "Cannot use snapshots.customers.key",
            "snapshots.customers.sql = \"SELECT *, 1 AS Valid_From FROM crm\"",
                "a column Valid_From",
            "snapshots.customers.sql = \"SELECT * FROM revenue\"",
                "it reads revenue, which is no source",
            "tables.revenue.reads.customers.before = 1d", "names a snapshot, which has no window",
            "sources.crm.path = elsewhere, snapshots.customers { path = crm, sql = \"SELECT customer FROM orders\" }",
                "without the TIMESTAMP columns")
        .forEach(
            (mistake, message) ->
                assertThatThrownBy(
                        () -> crm.warehouse.copy().set(mistake).run(days("01-01", "01-01")))
                    .as(mistake)
                    .hasMessageContaining(message));
    assertThatThrownBy(() -> crm.warehouse.run(days("01-01", "01-01").latest("crm")))
        .hasMessageContaining("no snapshot of that name");
    assertThatThrownBy(() -> crm.warehouse.run(Request.builder().latest("customers")))
        .hasMessageContaining("--latest applies to a selection");
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("orders", "crm");
  }

  /** {@code verify} computes each day alone, from its own capture. */
  @Tag("slow")
  @Test
  void aBatchIsOneQueryHoweverItReadsTheSnapshot() {
    Crm crm =
        new Crm(folder, Home.DELTA_BY_PATH)
            .orders(
                "01-01 ann=1",
                "01-01 bob=2",
                "01-02 ann=4",
                "01-02 eve=8",
                "01-03 ann=16",
                "01-03 bob=32")
            .firstCustomers("ann=DE", "bob=FR");
    Request.Builder capture = Request.builder().tables("customers").noDownstream();
    crm.on("01-02").run(capture);
    crm.customers("ann=FR", "bob=FR", "eve=GB").on("01-03").run(capture);
    crm.customers("ann=GB", "eve=GB").on("01-04").run(capture);
    Map<String, String> queries = new LinkedHashMap<>();
    queries.put(
        "SELECT day, country, amount FROM customers JOIN orders USING (customer) WHERE country <> 'DE'",
        "");
    queries.put(
        "SELECT day, amount FROM orders WHERE customer IN (SELECT customer FROM customers WHERE country = 'FR')",
        "");
    queries.put(
        "SELECT day, amount FROM orders o WHERE NOT EXISTS (SELECT 1 FROM customers c WHERE c.customer = o.customer AND country = 'GB')",
        "");
    queries.put(
        "SELECT day, amount, n FROM orders JOIN customers USING (customer) JOIN (SELECT country, count(*) AS n FROM customers GROUP BY 1) USING (country)",
        "");
    queries.put(
        "SELECT day, amount, b.customer FROM orders o JOIN customers a ON a.customer = o.customer LEFT JOIN customers b ON b.country = a.country",
        "");
    queries.put(
        "SELECT day, amount, name FROM orders LEFT JOIN (SELECT customer, name FROM VALUES ('FR', 'France') AS n(country, name) JOIN customers USING (country)) USING (customer)",
        "");
    queries.put(
        "SELECT :partition AS day, country, sum(amount) AS total FROM customers LEFT JOIN orders USING (customer) GROUP BY 1, 2",
        "reads.orders.before = 1d");
    queries.put(
        "SELECT day, country, amount FROM (SELECT *, row_number() OVER (PARTITION BY customer ORDER BY day DESC, amount) AS n FROM orders) JOIN customers USING (customer) WHERE n = 1",
        "reads.orders = all");
    crm.warehouse.set("tables.revenue = null");
    List<String> tables = new ArrayList<>();
    queries.forEach(
        (sql, keys) -> {
          tables.add("t" + tables.size());
          crm.warehouse.set(
              "tables.%1$s { path = %1$s, partition-column = day, allow-nondeterministic = true, sql = \"%2$s\"\n%3$s }"
                  .formatted(tables.get(tables.size() - 1), sql, keys));
        });
    List<Event> events = new ArrayList<>();
    Result result = crm.on("01-04").listener(events::add).run(days("01-01", "01-03"));

    assertThat(result.tables())
        .hasSameSizeAs(tables)
        .extracting(TableResult::evaluation)
        .containsOnly(Evaluation.SPAN);
    assertThat(events).noneMatch(Event.Note.class::isInstance);
    assertThat(crm.warehouse.rows("t1")).containsExactly("01-01=2", "01-02=4");
    Result verified = crm.on("01-04").engine().verify(Request.builder().build(), true, 0);
    assertThat(verified.status()).as(Rows.errors(verified)).isEqualTo(Status.SUCCEEDED);
  }
}
