package dev.backfill.report;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Reason;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.api.Totals;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.BackfillDetails.TableFacts;
import dev.backfill.event.Action;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.plan.TablePlan.InputPlan;
import dev.backfill.plan.TablePlan.Work;
import dev.backfill.report.text.Terminal;
import dev.backfill.report.text.TextReport;
import dev.backfill.rows.Measures;
import dev.backfill.run.Completion;
import dev.backfill.status.BackfillSummary;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Values to render. */
public final class Examples {
  public static final String SECRET = "hunter2 secret";
  public static final UnaryOperator<String> REDACT = text -> text.replace(SECRET, "***");
  public static final TextReport TEXT = new TextReport(Terminal.PLAIN, REDACT);
  public static final Instant NOON = Instant.parse("2024-04-02T12:00:00Z");

  private Examples() {}

  public static List<Partition> partitions(Grain grain, String firstDay, int count) {
    return partitions(grain, firstDay, count, ZoneOffset.UTC);
  }

  public static List<Partition> partitions(Grain grain, String firstDay, int count, ZoneId zone) {
    return Stream.iterate(
            Partition.containing(
                LocalDate.parse(firstDay).atStartOfDay(zone).toInstant(), grain, zone),
            Partition::next)
        .limit(count)
        .toList();
  }

  public static List<Partition> days(String first, int count) {
    return partitions(Grain.DAY, first, count);
  }

  /** Columns and their sums alternate. */
  public static Totals totals(long rows, String... sums) {
    Map<String, BigDecimal> byColumn = new LinkedHashMap<>();
    for (int i = 0; i < sums.length; i += 2) {
      byColumn.put(sums[i], new BigDecimal(sums[i + 1]));
    }
    return new Totals(rows, byColumn);
  }

  public static PartitionResult written(String id, Totals before, Totals after) {
    return new PartitionResult(
        id, Outcome.WRITTEN, Reason.LOGIC_CHANGED, new Impact(before, after), null, null);
  }

  public static PartitionResult moved(String id, String before, String after) {
    return written(id, totals(4, "total", before), totals(4, "total", after));
  }

  public static PartitionResult failed(String id, String error) {
    return new PartitionResult(id, Outcome.FAILED, Reason.MISSING, null, null, error);
  }

  public static TableResult revenue(List<PartitionResult> days) {
    return measured(new TableResult("revenue", "day", Evaluation.SPAN, days, Explanation.NONE));
  }

  /** With the sum of each column as a measure. */
  public static TableResult measured(TableResult table) {
    Impact total = table.total();
    return table.with(
        new Explanation(
            Measures.byName(total.after().plus(total.before()).sums().keySet(), List.of()),
            Map.of(),
            List.of(),
            List.of()));
  }

  public static Result result(Status status, PartitionResult... days) {
    return result(status, List.of(days));
  }

  public static Result result(Status status, List<PartitionResult> days) {
    return new Result("refund-fix", status, List.of(revenue(days)), List.of());
  }

  public static TablePlan missing(String table, List<Partition> partitions, String... upstream) {
    return new TablePlan(
        table,
        partitions.get(0).grain(),
        null,
        Arrays.stream(upstream).map(name -> new InputPlan(name, "its day", "table", true)).toList(),
        partitions.stream().map(partition -> new Work(partition, Reason.MISSING, false)).toList(),
        List.of(),
        Map.of());
  }

  public static Plan plan(TablePlan... tables) {
    return new Plan("refund-fix", List.of(tables), List.of());
  }

  public static BackfillSummary summary(String id, String kind, String state, String reason) {
    return new BackfillSummary(
        id,
        kind,
        state,
        "etl",
        reason,
        "--start 2024-01-01 --end 2024-03-31",
        NOON,
        Duration.ofSeconds(200),
        91,
        0);
  }

  /** Revenue that grows and swings with the week, of which a fix takes up to 15%. */
  public static TableResult fixedHistory(String name, List<Partition> partitions) {
    Random random = new Random(1);
    List<PartitionResult> results = new ArrayList<>();
    for (Partition partition : partitions) {
      long cents =
          2_000_000
              + 900L * results.size()
              + 150_000L * (results.size() % 7)
              + random.nextInt(600_000);
      results.add(
          written(
              partition.id(),
              totals(
                  4, "order_count", "31", "total_revenue", BigDecimal.valueOf(cents, 2).toString()),
              totals(
                  4,
                  "order_count",
                  String.valueOf(31 - random.nextInt(3)),
                  "total_revenue",
                  BigDecimal.valueOf(cents - random.nextLong(cents * 15 / 100), 2).toString())));
    }
    return new TableResult(
        name,
        partitions.get(0).grain().label(),
        Evaluation.SPAN,
        results,
        new Explanation(
            List.of(Measure.sumOf("total_revenue"), Measure.sumOf("order_count")),
            Map.of(),
            List.of(),
            List.of()));
  }

  public static BackfillDetails details(String state, String reason, TableResult... tables) {
    List<TableFacts> facts =
        Arrays.stream(tables)
            .map(
                table ->
                    new TableFacts(
                        table.name(),
                        table.name().equals("revenue") ? List.of() : List.of("revenue"),
                        List.of("key", "max-change"),
                        Map.of("orders", "Delta version 12"),
                        "SELECT day,\n  sum(total) AS total\nFROM orders",
                        "SELECT day,\n  sum(total - refund) AS total\nFROM orders",
                        null))
            .toList();
    return new BackfillDetails(
        summary("refund-fix", "manual", state, reason),
        new Result("refund-fix", Status.SUCCEEDED, List.of(tables), List.of()),
        facts,
        List.of("max-change"),
        state.equals("finished") ? "backfill undo refund-fix --config revenue.conf" : null,
        List.of(),
        switch (state) {
          case "staged" -> "publish refund-fix";
          case "unfinished" -> "resume refund-fix";
          default -> null;
        });
  }

  public static Completion completion(Result result, Action action) {
    List<String> next =
        switch (result.status()) {
          case STAGED -> List.of("publish " + result.id());
          case INCOMPLETE, FAILED, CHECK_FAILED -> List.of("resume " + result.id());
          case OVERTAKEN -> List.of("status");
          default -> List.of();
        };
    return new Completion(result, action, next);
  }
}
