package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

@Tag("long")
@EnabledIf("dev.backfill.launch.TestSessions#hasComet")
@Isolated
@Execution(ExecutionMode.SAME_THREAD)
class CometTest {
  @TempDir Path folder;

  /** How many of the queries that the command ran had a native scan. */
  private static long nativeScans(Runnable command) throws Exception {
    AtomicLong scans = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onOtherEvent(SparkListenerEvent event) {
            if (event instanceof SparkListenerSQLExecutionStart start
                && start.physicalPlanDescription().contains("CometNativeScan")) {
              scans.incrementAndGet();
            }
          }
        };
    SparkContext context = SharedSpark.session().sparkContext();
    context.listenerBus().waitUntilEmpty();
    context.addSparkListener(listener);
    try {
      command.run();
      context.listenerBus().waitUntilEmpty();
    } finally {
      context.removeSparkListener(listener);
    }
    return scans.get();
  }

  @Test
  void itRunsTheQueryAloneAndNeverVerify() throws Exception {
    Warehouse warehouse = Warehouse.threeDays(folder);
    assertThat(nativeScans(() -> warehouse.run(days("01-01", "01-03")))).isOne();
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10", "01-02=20", "01-03=30");
    assertThat(
            nativeScans(
                () ->
                    assertThat(
                            warehouse.engine().verify(Request.builder().build(), true, 0).status())
                        .isEqualTo(Status.SUCCEEDED)))
        .isZero();

    warehouse.query("ALTER TABLE @orders SET TBLPROPERTIES ('delta.enableDeletionVectors' = true)");
    warehouse.addOrders("01-01=1", "01-01=2");
    warehouse.query("DELETE FROM @orders WHERE amount = 2");
    assertThat(nativeScans(() -> warehouse.run(days("01-01", "01-03")))).isZero();
    assertThat(warehouse.rows("revenue")).contains("01-01=11");
  }

  @Test
  void whatItWouldMisreadIsLeftToSpark() throws Exception {
    SparkSession writer = PinnedSession.from(SharedSpark.session(), ZoneOffset.UTC);
    writer.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    writer
        .sql(
            "SELECT DATE '2024-01-01' AS day, DATE '0001-01-01' AS born, CAST(X'FF' AS STRING) AS code")
        .write()
        .format("delta")
        .partitionBy("day")
        .save(folder.resolve("orders").toString());
    Warehouse warehouse =
        new Warehouse(folder)
            .set("sources.orders { path = orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql("SELECT day, CAST(born AS STRING) AS shown FROM orders");
    assertThat(nativeScans(() -> warehouse.run(days("01-01", "01-01")))).isZero();
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=0001-01-01");

    warehouse.sql("SELECT day, hex(code) AS shown FROM orders");
    assertThat(nativeScans(() -> warehouse.run(days("01-01", "01-01")))).as("it tried").isOne();
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=FF");
  }

  @Test
  void aClusterCannotTurnOnWhatCometMarksAsIncompatible() {
    SparkSession cluster = SharedSpark.session().newSession();
    cluster.conf().set("spark.comet.expression.Cast.allowIncompatible", "true");
    cluster.conf().set("spark.comet.batchSize", "16384");
    SparkSession comet =
        PinnedSession.withComet(PinnedSession.from(cluster, ZoneOffset.UTC)).orElseThrow();
    assertThat(comet.conf().get("spark.comet.expression.Cast.allowIncompatible", "")).isEmpty();
    assertThat(comet.conf().get("spark.comet.batchSize")).isEqualTo("16384");

    cluster.conf().set("spark.comet.enabled", "false");
    assertThat(PinnedSession.withComet(PinnedSession.from(cluster, ZoneOffset.UTC))).isEmpty();
  }
}
