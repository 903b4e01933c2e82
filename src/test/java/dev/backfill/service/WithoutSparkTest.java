package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static dev.backfill.testing.Warehouse.totals;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Transformation;
import dev.backfill.status.BackfillSummary;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Commands in a process of their own, which begin without a session. */
class WithoutSparkTest {
  private static final Request.Builder ALL = days("01-01", "01-03").id("all");

  @TempDir Path folder;
  private int starts;

  @Test
  void afterARunNeitherStatusNorAnIdleRunStartsSpark() throws IOException {
    Warehouse warehouse = built(Warehouse.threeDays(folder).asOf("2024-01-04"));
    Map<Path, Long> state = stateFiles();

    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    assertThat(stateFiles()).isEqualTo(state);

    Warehouse alone = neverStarting(warehouse);
    assertThat(outcomes(alone.run(ALL))).containsOnly(Outcome.SKIPPED).hasSize(3);
    assertThat(outcomes(alone.run(Request.builder()))).isEmpty();
    assertThat(stateFiles()).isEqualTo(state);

    warehouse.addOrders("01-04=40", "01-02=1");
    assertThat(isAnsweredWithoutSpark(warehouse)).isFalse();
    assertThat(outcomes(counting(warehouse).asOf("2024-01-05").run(Request.builder())))
        .as("the late row, and the new day")
        .containsExactly(Outcome.WRITTEN, Outcome.WRITTEN);
    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    assertThat(outcomes(counting(warehouse).asOf("2024-01-06").run(Request.builder())))
        .as("only time has passed")
        .containsExactly(Outcome.UNCHANGED);
  }

  @Tag("slow")
  @Test
  void lateRowsThatWaitAndAQueuedRequestAreNotForgotten() {
    Warehouse warehouse =
        built(Warehouse.threeDays(folder).asOf("2024-01-04").set("tables.revenue.rolling = 0"));
    warehouse.addOrders("01-02=1");
    Result night = counting(warehouse).run(Request.builder());

    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    assertThat(neverStarting(warehouse).run(Request.builder()).notes())
        .isNotEmpty()
        .isEqualTo(night.notes());

    counting(warehouse).engine().request(days("01-02", "01-02").build());
    assertThat(outcomes(counting(warehouse).run(Request.builder())))
        .containsExactly(Outcome.WRITTEN);
  }

  @Tag("slow")
  @Test
  void anyChangeToThePipelineIsBoundAnew() {
    Warehouse warehouse =
        built(
            Warehouse.threeDays(folder)
                .set("vars.factor = 1, views.paid.sql = \"SELECT * FROM orders\"")
                .sql("SELECT day, sum(amount * :factor) AS total FROM paid GROUP BY day"));
    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();

    for (Warehouse changed :
        List.of(
            warehouse.copy().sql(Warehouse.DOUBLED_SQL),
            warehouse.copy().set("views.paid.sql = \"SELECT * FROM orders WHERE amount > 10\""),
            warehouse.with("vars.factor=2"),
            warehouse.copy().set("time-zone = Asia/Tokyo"),
            warehouse.copy().set("sources.orders.schema = \"day DATE, amount BIGINT\""))) {
      assertThat(isAnsweredWithoutSpark(changed)).isFalse();
    }
  }

  @Tag("slow")
  @Test
  void whatOthersDoToADeltaSourceOrTableIsNoticed() throws IOException {
    Warehouse warehouse = built(Warehouse.threeDays(folder));

    for (Runnable change :
        List.<Runnable>of(
            () ->
                warehouse.query(
                    "ALTER TABLE @orders SET TBLPROPERTIES ('delta.appendOnly' = true)"),
            () -> warehouse.query("ALTER TABLE @orders ADD COLUMN note STRING"),
            () -> warehouse.append("revenue", totals("01-02=5"), "day"),
            () -> {
              warehouse.drop("revenue");
              warehouse.append("revenue", totals("01-01=10"), "day");
            })) {
      FileUtils.copyDirectory(
          folder.toFile(),
          folder.resolve("saved").toFile(),
          file -> !file.getName().equals("saved"));
      change.run();
      assertThat(isAnsweredWithoutSpark(warehouse)).isFalse();
      for (String table : List.of("orders", "revenue")) {
        warehouse.drop(table);
        FileUtils.moveDirectory(
            folder.resolve("saved/" + table).toFile(), folder.resolve(table).toFile());
      }
      warehouse.drop("saved");
      forgetDeltasLogs();
      assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    }
  }

  @Tag("slow")
  @Test
  void aLogThatIsAnotherOrDamagedIsLeftToSpark() throws IOException {
    Warehouse warehouse = Warehouse.threeDays(folder);
    warehouse.addOrders("01-03=1");
    built(warehouse);

    Path last = folder.resolve("orders/_delta_log/00000000000000000001.json");
    String commit = Files.readString(last);
    Files.writeString(last, commit.replace("WRITE", "WROTE"));
    assertThatThrownBy(() -> neverStarting(warehouse).run(ALL)).hasMessage("Spark was started");

    Files.writeString(last, commit);
    assertThat(outcomes(neverStarting(warehouse).run(ALL))).containsOnly(Outcome.SKIPPED);
    Files.delete(last.resolveSibling("00000000000000000000.json"));
    assertThatThrownBy(() -> neverStarting(warehouse).run(ALL)).hasMessage("Spark was started");
  }

  @Tag("slow")
  @Test
  void filesNeedNoSparkUntilTheirListChangesAndNoSecretIsKept() throws IOException {
    Warehouse warehouse =
        new Warehouse(folder)
            .set("vars.api_key = first-secret")
            .set(
                "sources.orders { path = orders, format = csv, schema = \"day DATE, amount INT\", time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .sql(Warehouse.REVENUE_SQL);
    warehouse.write("orders/day=2024-01-01/a.csv", "amount\n10\n");
    warehouse.write("orders/day=2024-01-02/a.csv", "amount\n20\n");
    built(warehouse);
    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    // Not even a hash of it, from which it could be guessed.
    assertThat(
            outcomes(neverStarting(warehouse.copy().set("vars.api_key = second-secret")).run(ALL)))
        .containsOnly(Outcome.SKIPPED);

    warehouse.write("orders/_spark_metadata/0", "v1");
    assertThatThrownBy(() -> neverStarting(warehouse).run(ALL)).hasMessage("Spark was started");
    warehouse.drop("orders/_spark_metadata");

    warehouse.write("orders/day=2024-01-02/b.csv", "amount\n1\n");
    assertThat(outcomes(counting(warehouse).run(ALL)))
        .containsExactly(Outcome.SKIPPED, Outcome.WRITTEN, Outcome.SKIPPED);
  }

  @Tag("slow")
  @Test
  void aRunMendsCachesThatAreTornOrAbsent() throws IOException {
    Warehouse warehouse = built(Warehouse.threeDays(folder));
    Path bindings = folder.resolve("state/last-run.json.gz");
    byte[] whole = Files.readAllBytes(bindings);
    Files.write(bindings, Arrays.copyOf(whole, whole.length - 4));
    List<BackfillSummary> backfills = warehouse.engine().status(List.of()).backfills();
    warehouse.drop("state/progress-checkpoint.avro.gz");

    starts = 0;
    assertThat(outcomes(counting(warehouse).run(ALL))).containsOnly(Outcome.SKIPPED);

    assertThat(starts).isOne();
    assertThat(neverStarting(warehouse).engine().status(List.of()).backfills())
        .isEqualTo(backfills);
  }

  @Tag("slow")
  @Test
  void aStageItsPublicationAndItsUndoShow() {
    Warehouse warehouse = built(Warehouse.threeDays(folder)).sql(Warehouse.DOUBLED_SQL);

    counting(warehouse).run(days("01-01", "01-02").stage().id("fix"));
    assertThat(isAnsweredWithoutSpark(warehouse))
        .as("the cause of a change of logic takes Spark")
        .isFalse();
    counting(warehouse).run(days("01-01", "01-03").stage().id("fix"));
    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    counting(warehouse).engine().publish("fix");
    assertThat(isAnsweredWithoutSpark(warehouse)).isTrue();
    counting(warehouse).engine().undo("fix");
    assertThat(isAnsweredWithoutSpark(warehouse)).isFalse();
  }

  @Tag("slow")
  @Test
  void aTableThatCallsACatalogsFunctionIsAlwaysBoundBySpark() {
    Warehouse warehouse = Warehouse.threeDays(folder);
    assumeTrue(SharedSpark.session().version().startsWith("4"));
    warehouse.query("CREATE OR REPLACE FUNCTION without_spark(x INT) RETURNS INT RETURN x");
    try {
      built(
          warehouse.sql(
              "SELECT day, sum(without_spark(amount)) AS total FROM orders GROUP BY day"));
      assertThat(isAnsweredWithoutSpark(warehouse)).isFalse();
    } finally {
      warehouse.query("DROP FUNCTION without_spark");
    }
  }

  @Tag("slow")
  @Test
  void aClassOrAnEnvironmentIsAlwaysBoundBySpark() {
    Warehouse warehouse = Warehouse.threeDays(folder).set("environments.dev.root = dev");
    assertThat(isAnsweredWithoutSpark(built(warehouse.in("dev")))).isFalse();

    warehouse.set("tables.revenue { sql = null, class = \"" + Revenue.class.getName() + "\" }");
    assertThat(isAnsweredWithoutSpark(built(warehouse))).isFalse();
  }

  public static final class Revenue implements Transformation {
    @Override
    public Set<String> reads() {
      return Set.of("orders");
    }

    @Override
    public String version() {
      return "1";
    }

    @Override
    public Dataset<Row> apply(Context context) {
      return context.input("orders").groupBy("day").sum("amount").toDF("day", "total");
    }
  }

  private Warehouse built(Warehouse warehouse) {
    counting(warehouse).run(days("01-01", "01-03"));
    return warehouse;
  }

  /** Either way, the status must be the one given with Spark. */
  private boolean isAnsweredWithoutSpark(Warehouse warehouse) {
    starts = 0;
    assertThat(counting(warehouse).engine().status(List.of()))
        .isEqualTo(warehouse.engine().status(List.of()));
    return starts == 0;
  }

  private Warehouse counting(Warehouse warehouse) {
    return warehouse.again().whenSparkStarts(() -> starts++);
  }

  private static Warehouse neverStarting(Warehouse warehouse) {
    return warehouse
        .again()
        .whenSparkStarts(
            () -> {
              throw new AssertionError("Spark was started");
            });
  }

  private static List<Outcome> outcomes(Result result) {
    return result.tables().stream()
        .flatMap(table -> table.partitions().stream())
        .map(PartitionResult::outcome)
        .toList();
  }

  /** The shared session would go on with the versions that were taken away. */
  private static void forgetDeltasLogs() {
    org.apache.spark.sql.delta.DeltaLog.clearCache();
  }

  private Map<Path, Long> stateFiles() throws IOException {
    try (Stream<Path> files = Files.walk(folder.resolve("state"))) {
      return files.collect(toMap(file -> file, file -> file.toFile().lastModified()));
    }
  }
}
