package dev.backfill.bind;

import static dev.backfill.testing.Rows.work;
import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.backfill.api.Result;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.Query;
import dev.backfill.testing.Queries;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Grain;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class OlderFingerprintTest {
  private static final String SQL = "SELECT day, with_tax(amount) AS total FROM orders";

  @TempDir Path folder;

  @Test
  void aRecordWithoutItsFunctionsStaysDoneOnUpgradeUntilAFunctionChanges() {
    assumeFalse(
        SharedSpark.session().version().startsWith("3."), "SQL functions came with Spark 4");
    Warehouse warehouse = Warehouse.threeDays(folder).sql(SQL);
    warehouse.query("CREATE OR REPLACE FUNCTION with_tax(x INT) RETURNS INT RETURN x + 1");
    recordInFormatOne(warehouse);

    assertThat(work(warehouse.plan(days("01-01", "01-01")))).isEmpty();
    assertThat(folder.resolve("state/fingerprints")).doesNotExist();
    Result upgrade = warehouse.run(days("01-01", "01-01"));
    assertThat(work(upgrade)).isEmpty();
    assertThat(upgrade.notes()).singleElement().asString().contains("SQL functions", "--force");
    assertThat(warehouse.plan(days("01-01", "01-01")).notes()).isEmpty();

    warehouse.query("CREATE OR REPLACE FUNCTION with_tax(x INT) RETURNS INT RETURN x + 2");
    assertThat(work(warehouse.run(days("01-01", "01-01"))))
        .containsExactly("01-01 written logic-changed");
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=12");
  }

  /** Runs under an alias, which makes the run record the older fingerprint, and removes it. */
  private static void recordInFormatOne(Warehouse warehouse) {
    Pipeline pipeline =
        PipelineLoader.load(
            warehouse.path("pipeline.conf"),
            uri ->
                "backfill { state = state, sources.orders { path = orders, time-column = day }, tables.revenue { path = revenue, partition-column = day, sql = x } }",
            List.of(),
            Map.of());
    Query query =
        Queries.ofSql(SharedSpark.session().newSession(), "revenue", SQL, "", 1, Map.of());
    List<String> functions =
        query
            .analyse(
                List.of(
                    new InputShape(
                        "orders", StructType.fromDDL("day DATE, amount INT"), null, false)),
                new OutputShape("day", null, Grain.DAY, pipeline.zone(), false))
            .functions();
    InputModel orders =
        new InputModel("orders", InputModel.Role.SOURCE, Grain.DAY, Reads.OWN_WINDOW, true, null);
    LogicFingerprint fingerprint =
        LogicFingerprint.of(
            pipeline,
            pipeline.tables().get("revenue"),
            query.fingerprint(),
            functions,
            List.of(orders));
    warehouse.write(
        "state/fingerprints/revenue." + fingerprint.current() + "." + fingerprint.older().get(1),
        "");
    warehouse.run(days("01-01", "01-01"));
    warehouse.drop("state/fingerprints");
    warehouse.query("ALTER TABLE @state/progress SET TBLPROPERTIES ('delta.appendOnly' = false)");
    warehouse.query(
        "UPDATE @state/progress SET detail = replace(detail, '\"definition\":', '\"unknown\":')");
  }
}
