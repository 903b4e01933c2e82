package dev.backfill.service;

import static dev.backfill.testing.Rows.errors;
import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.DOUBLED_SQL;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.JobFailed;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Checked first: a partition that fails, or fails a check, never reaches the table, and is named.
 */
class FailureTest {
  private static final String RAISES =
      "SELECT day, sum(IF(amount = 20, raise_error('bad order'), amount * 2)) AS total FROM orders GROUP BY day";

  @TempDir Path folder;

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(strings = {RAISES, RAISES + " LIMIT 9"})
  void aFailedBatchIsNarrowedDownToTheDayAtFault(String sql) {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder).set("tables.revenue.reads.orders = partition").sql(sql);
    Result stopped = warehouse.attempt(days("01-01", "01-03"));
    assertThat(stopped.status().exitCode()).isEqualTo(1);
    assertThat(errors(stopped)).isEqualTo("2024-01-02: bad order");
    assertThat(warehouse.version("revenue")).isZero();

    Result continued = warehouse.attempt(days("01-01", "01-03").continueOnFailure());
    assertThat(continued.id()).isEqualTo(stopped.id());
    assertThat(work(continued))
        .containsExactly("01-01 written missing", "01-02 failed failed", "01-03 written missing");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=20", "01-03=60");
    assertThat(
            Rows.of(
                warehouse.query(
                    "SELECT DISTINCT partition, error_message FROM @state/progress WHERE status = 'failed'")))
        .containsExactly("01-02=bad order");
  }

  @Test
  void aQueryThatAlwaysFailsIsTriedOnceForTheBatchAndOnceForEachDay() throws TimeoutException {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { path = orders, time-column = day }")
            .set(
                "tables.doomed { path = doomed, partition-column = day, sql = \"SELECT day, IF(amount > 0, raise_error('no'), 0) AS total FROM orders\" }");
    warehouse.addOrders(
        IntStream.rangeClosed(10, 21).mapToObj(day -> "01-" + day + "=1").toArray(String[]::new));
    Set<Integer> jobs = ConcurrentHashMap.newKeySet();
    AtomicInteger failedJobs = new AtomicInteger();
    SparkListener counter =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            if (job.properties()
                .getProperty("spark.job.description", "")
                .startsWith("backfill doomed")) {
              jobs.add(job.jobId());
            }
          }

          @Override
          public void onJobEnd(SparkListenerJobEnd job) {
            if (jobs.contains(job.jobId()) && job.jobResult() instanceof JobFailed) {
              failedJobs.incrementAndGet();
            }
          }
        };
    SparkContext context = SharedSpark.session().sparkContext();
    context.addSparkListener(counter);

    Result result = warehouse.attempt(days("01-10", "01-21").continueOnFailure());

    context.listenerBus().waitUntilEmpty();
    context.removeSparkListener(counter);
    assertThat(result.table("doomed").count(Outcome.FAILED)).isEqualTo(12);
    assertThat(failedJobs).hasValue(13);
  }

  @Test
  void aCommitThatLandedIsReportedAsWrittenThoughItsRecordAndEveryListenerCallFail() {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder).sql(DOUBLED_SQL);
    AtStep jam =
        new AtStep(
            Step.COMMITTED,
            1,
            () ->
                warehouse.query(
                    "ALTER TABLE @state/progress ADD CONSTRAINT jam CHECK (status != 'success')"));
    Listener failing =
        event -> {
          jam.on(event);
          throw new IllegalStateException("a listener's fault");
        };

    Result result = warehouse.copy().listener(failing).attempt(days("01-01", "01-01").id("fix"));

    assertThat(work(result)).containsExactly("01-01 written missing");
    assertThat(result.notes())
        .anyMatch(note -> note.contains("are in place, but that could not be recorded"));
    warehouse.query("ALTER TABLE @state/progress DROP CONSTRAINT jam");
    assertThat(warehouse.engine().resume("fix").status()).isEqualTo(Status.SUCCEEDED);
    assertThat(warehouse.version("revenue")).isEqualTo(1);
  }

  @Test
  void aFailedCheckInTheSecondBatchKeepsItsRowsOutAndResumeStartsThere() {
    Warehouse warehouse =
        Warehouse.threeDaysAdopted(folder)
            .sql(DOUBLED_SQL)
            .set(
                "tables.revenue.checks.sql.not-forty = \"SELECT * FROM revenue WHERE total = 40\"");
    Result result = warehouse.attempt(days("01-01", "01-03").batchSize(1).id("fix"));
    assertThat(result.status().exitCode()).isEqualTo(3);
    assertThat(work(result))
        .containsExactly("01-01 written missing", "01-02 failed missing", "01-03 pending missing");
    assertThat(errors(result)).contains("2024-01-02: Check not-forty failed", "\"total\":40");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=20", "01-02=20", "01-03=30");
    assertThat(warehouse.version("revenue")).isEqualTo(1);

    assertThatThrownBy(
            () ->
                warehouse
                    .engine()
                    .resume("fix", request -> request.toBuilder().acceptCheck("nope").build()))
        .hasMessageContaining("one of: not-forty");
    Result resumed =
        warehouse
            .engine()
            .resume(null, request -> request.toBuilder().acceptCheck("not-forty").build());
    assertThat(work(resumed)).containsExactly("01-02 written failed", "01-03 written missing");
    assertThat(warehouse.engine().describe("fix").waivedChecks()).containsExactly("not-forty");
  }

  @Test
  void eachCheckJudgesOnePartitionAtATimeAndMayReadTheInputs() {
    Warehouse warehouse =
        Warehouse.withOrders(
                folder,
                "01-01=10",
                "01-02=20",
                "01-02=20",
                "01-03=NULL",
                "01-04=99",
                "01-05=-5",
                "01-06=10")
            .sql("SELECT day, abs(amount) AS total FROM orders")
            .set(
                "tables.revenue { key = [total], checks { not-null = [total], max-change.total = \"20%\" } }")
            .set(
                "tables.revenue.checks.sql.ties-out = \"SELECT * FROM (SELECT sum(total) AS t FROM revenue), (SELECT sum(amount) AS t FROM orders) WHERE (SELECT sum(total) FROM revenue) != (SELECT sum(amount) FROM orders)\"");
    warehouse.append("revenue", Warehouse.totals("01-01=9", "01-04=50"), "day");
    Result result = warehouse.attempt(days("01-01", "01-06").continueOnFailure());
    assertThat(result.status()).isEqualTo(Status.CHECK_FAILED);
    assertThat(errors(result).lines())
        .satisfiesExactly(
            error -> assertThat(error).startsWith("2024-01-02: Check key failed"),
            error -> assertThat(error).startsWith("2024-01-03: Check not-null failed"),
            error ->
                assertThat(error)
                    .startsWith(
                        "2024-01-04: Check max-change failed: the sum of total would go from 50 to 99"),
            error -> assertThat(error).startsWith("2024-01-05: Check ties-out failed"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-04=50", "01-06=10");
  }

  @Tag("slow")
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anExpiredSourceDoesNotWipeTheTableWithOrWithoutARecord(boolean recorded) {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    if (recorded) {
      warehouse.run(days("01-01", "01-03"));
    }
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-02'");
    Result result = warehouse.attempt(days("01-01", "01-03"));
    assertThat(result.status()).isEqualTo(recorded ? Status.SUCCEEDED : Status.FAILED);
    assertThat(recorded ? result.notes().get(0) : errors(result))
        .contains("2024-01-02", "orders", "expired", "--allow-empty")
        .hasLineCount(1);
    assertThat(warehouse.rows("revenue")).contains("01-02=20");
    warehouse.run(days("01-01", "01-03").allowEmpty());
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-03=30");
  }

  @Test
  void aMonthThatHasLostOneOfItsDaysIsGuardedToo() {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("tables.revenue.grain = month")
            .sql("SELECT trunc(day, 'MM') AS day, sum(amount) AS total FROM orders GROUP BY 1");
    warehouse.run(days("01-01", "01-31"));
    warehouse.query("DELETE FROM @orders WHERE day = '2024-01-01'");
    Result result = warehouse.run(days("01-01", "01-31"));
    assertThat(work(result)).containsExactly("01-01 expired");
    assertThat(result.notes())
        .singleElement()
        .asString()
        .contains("orders had rows for 2024-01-01 and now has none");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=60");
  }

  @Tag("slow")
  @Test
  void aRollupIsBlockedByAFailedDayInThisRunAndInALaterOne() {
    Warehouse warehouse =
        Warehouse.withOrders(folder, "01-31=20", "02-01=5").set(Warehouse.MONTHLY).sql(RAISES);
    assertThat(work(warehouse.attempt(days("01-31", "02-01").continueOnFailure()), "monthly"))
        .containsExactly("01-01 blocked missing", "02-01 written missing");
    Result later = warehouse.attempt(days("01-01", "01-01").tables("monthly"));
    assertThat(later.status()).isEqualTo(Status.FAILED);
    assertThat(errors(later)).contains("2024-01-31 of revenue, which has failed");
    assertThat(warehouse.rows("monthly")).containsExactly("02-01=10");
  }

  @Test
  void aMisreadNumberInACsvFailsItsOwnDayAlone() {
    Warehouse warehouse =
        new Warehouse(folder)
            .set(
                "sources.orders { path = orders.csv, format = csv, time-column = day, schema = \"day DATE, amount DECIMAL(10,2)\" }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(Warehouse.REVENUE_SQL);
    warehouse.write("orders.csv", "day,amount\n2024-01-01,10\n2024-01-02,1.005\n");
    assertThat(errors(warehouse.attempt(days("01-01", "01-02").continueOnFailure())))
        .startsWith("2024-01-02: ")
        .contains("1.005", "amount", "orders.csv");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10.00");
  }

  @Test
  void whatCannotWorkIsRefusedBeforeAnyWrite() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    Map.of(
            "sources.orders.path = nowhere",
            "no Delta table at",
            "sources.orders.time-column = nope",
            "there is no column nope",
            "sources.orders.retention = 30d",
            "has a retention of 30d",
            "tables.revenue.sql = \"SELECT * FROM refunds\"",
            "refunds, which the pipeline does not declare",
            "tables.revenue.sql = \"SELECT day, sum(amount) FROM orders GROUP BY day\"",
            "name it with AS",
            "tables.revenue.grain = hour",
            "tells only the day",
            "tables.revenue.key = [nope]",
            "no column nope",
            "tables.revenue.checks.sql.c = \"SELECT nope FROM revenue\"",
            "nope",
            Warehouse.MONTHLY
                + "\ntables.revenue.sql = \"SELECT month AS day, total FROM monthly\"",
            "revenue -> monthly -> revenue")
        .forEach(
            (setting, cause) ->
                assertThatThrownBy(() -> warehouse.copy().set(setting).run(days("01-01", "01-03")))
                    .as(setting)
                    .isInstanceOfSatisfying(
                        BackfillException.class,
                        refusal -> assertThat(refusal.status()).isEqualTo(Status.REFUSED))
                    .hasMessageContaining(cause));
    assertThat(folder.resolve("state")).doesNotExist();
    assertThat(folder.resolve("revenue")).doesNotExist();
  }
}
