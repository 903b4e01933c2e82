package dev.backfill.report.json;

import static dev.backfill.report.Examples.days;
import static dev.backfill.report.Examples.result;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Status;
import dev.backfill.plan.TablePlan;
import dev.backfill.report.Examples;
import dev.backfill.status.Overview;
import dev.backfill.status.Overview.Cell;
import dev.backfill.status.Overview.Coverage;
import dev.backfill.status.Overview.Standing;
import dev.backfill.status.Preview;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JsonReportTest {
  private final JsonReport json = new JsonReport(Examples.REDACT);

  @Test
  void aResultHasItsPartitionsAndExactSums() {
    String total =
        "{\"total\":{\"old\":12345678901234567890.10,\"new\":1000,\"change\":-12345678901234566890.10}}";
    String rows = "\"rows\":{\"old\":4,\"new\":4,\"change\":0}";
    String impact = "\"impact\":{" + rows + ",\"sums\":" + total + ",\"measures\":" + total + "}";
    String range =
        "\"range\":{\"first\":\"2024-01-01\",\"last\":\"2024-01-01\",\"partitions\":1,"
            + rows
            + ",\"measures\":"
            + total
            + "}";

    assertThat(
            json.result(
                result(
                    Status.SUCCEEDED,
                    Examples.moved("2024-01-01", "12345678901234567890.10", "1E+3"),
                    PartitionResult.of("2024-01-02", Outcome.SKIPPED, null))))
        .isEqualTo(
            """
        {"id":"refund-fix","status":"succeeded","tables":[{"name":"revenue","evaluation":"span","grain":"day","partitions":[\
        {"partition":"2024-01-01","outcome":"written","reason":"logic-changed","rows":4,%s},\
        {"partition":"2024-01-02","outcome":"skipped"}],%s,%s}]}
        """
                .formatted(impact, impact, range));
  }

  @Test
  void aPlanIsAResultWithAllWorkPending() throws IOException {
    TablePlan table =
        new TablePlan(
            "monthly",
            Grain.DAY,
            "a LIMIT",
            List.of(new TablePlan.InputPlan("rates", "whole", "source", false)),
            List.of(new TablePlan.Work(days("2024-01-01", 1).get(0), Reason.INPUT_CHANGED, true)),
            List.of(),
            Map.of());

    assertThat(
            read(
                json.plan(
                    new Preview(
                        Examples.plan(table),
                        new Preview.Estimate(Duration.ofMillis(1500), "a trial")))))
        .isEqualTo(
            read(
                """
        {"id": "refund-fix", "status": "planned", "estimate": {"seconds": 1.5, "basis": "a trial"},
         "tables": [{"name": "monthly", "evaluation": "per-partition", "grain": "day", "obstacle": "a LIMIT",
           "inputs": [{"name": "rates", "kind": "source", "window": "whole", "tells_changes": false}],
           "partitions": [{"partition": "2024-01-01", "outcome": "pending", "reason": "input-changed", "if_upstream_changes": true}]}]}"""));
  }

  @Test
  void statusHasEachPartitionAndBackfill() throws IOException {
    Partition day = days("2024-01-01", 1).get(0);
    Coverage table =
        new Coverage(
            "revenue",
            Grain.DAY,
            List.of(new Cell(day, Standing.STALE, Reason.WAS_OPEN, "first", null, false)),
            day);

    assertThat(
            read(
                json.status(
                    new Overview(
                        List.of(table),
                        List.of(),
                        List.of(Examples.summary("first", "manual", "finished", null))))))
        .isEqualTo(
            read(
                """
        {"tables": [{"name": "revenue", "grain": "day", "last_processed": "2024-01-01",
           "counts": {"done": 0, "stale": 1, "failed": 0, "staged": 0, "pending": 0, "missing": 0, "expired": 0, "declined": 0},
           "partitions": [{"partition": "2024-01-01", "standing": "stale", "reason": "was-open", "backfill_id": "first"}]}],
         "backfills": [{"id": "first", "kind": "manual", "state": "finished", "user": "etl", "selection": "--start 2024-01-01 --end 2024-03-31",
           "started_at": "2024-04-02T12:00:00Z", "seconds": 200.0, "partitions": 91, "failed": 0}]}"""));
  }

  @Test
  void anErrorSurvivesAnyEncodingOfTheOutput() throws IOException {
    String message = "Cannot read \"Größe\".\n\033[2J";
    String document = json.error(Status.REFUSED, message);

    assertThat(document).matches("[ -~]*\n");
    assertThat(read(document).path("status").asText()).isEqualTo("refused");
    assertThat(read(document).path("error").asText()).isEqualTo(message);
  }

  private static JsonNode read(String document) throws IOException {
    return new ObjectMapper().readTree(document);
  }
}
