package dev.backfill.console.page;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Reason;
import dev.backfill.config.Approval;
import dev.backfill.config.TableSpec;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.console.server.Rejection;
import dev.backfill.report.model.CalendarSign;
import dev.backfill.report.model.Ranges;
import dev.backfill.report.model.Words;
import dev.backfill.status.Overview;
import dev.backfill.status.Records;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The overview and each table's page. They show what is on record at once, and the status with the
 * inputs checked when Spark has answered.
 */
final class StatusPages {
  private static final int MOST_WAITING = 20;
  private static final int MOST_FAILURES = 5;
  private static final String MEANWHILE =
      "Checking the inputs for changes. Until then, this is what is on record.";

  private final PageContext context;
  private final Answer<Overview> check;
  private final List<Overview.Coverage> tables;

  record Table(
      String name, String description, String grain, String lastProcessed, List<Count> counts) {}

  /** How many partitions have one sign. */
  record Count(String kind, char sign, String words) {}

  record Problem(String meaning, String count, String partitions) {}

  StatusPages(PageContext context) {
    this.context = context;
    Records records = context.records();
    check =
        context.ask(
            List.of("status"),
            records.sequence(),
            Overview.class,
            (service, caller) -> service.status(caller, List.of()));
    tables = requireNonNullElse(check.value(), records.overview()).tables();
  }

  /** What waits for someone, each table, and what reads what. */
  View overview() {
    List<BackfillLine> waiting =
        BackfillLine.in(context.records()).filter(line -> !line.waitsFor().isEmpty()).toList();
    return new View("overview", "Overview", "status")
        .await(check, MEANWHILE)
        .put("waiting", waiting.stream().limit(MOST_WAITING).toList())
        .put("moreWaiting", waiting.size() > MOST_WAITING)
        .put("tables", tables.stream().map(StatusPages::card).toList())
        .put("lineage", tables.stream().filter(table -> !table.inputs().isEmpty()).toList());
  }

  /** A table's calendar, why partitions are out of date, and its definition. */
  View table(String name) {
    TableSpec spec = context.pipeline().tables().get(name);
    if (spec == null) {
      throw Rejection.notFound("table " + name);
    }
    Overview.Coverage table =
        tables.stream().filter(one -> one.table().equals(name)).findFirst().orElseThrow();
    Table card = card(table);
    String sql = spec.logic().sql();
    return new View("table", name, "status --table " + name)
        .await(check, MEANWHILE)
        .put("description", spec.description())
        .put("grain", card.grain())
        .put("lastProcessed", card.lastProcessed())
        .put("rolling", rolling(spec))
        .put("approval", approval(spec.approval()))
        .put("location", spec.location().toString())
        .put("sql", sql == null ? "class " + spec.logic().className() : sql.stripIndent().strip())
        .put("inputs", table.inputs())
        .put("counts", card.counts())
        .put("calendar", table.cells().isEmpty() ? null : CalendarGrid.of(table, context.visit()))
        .put("chosen", context.params().orNull("start"))
        .put("problems", problems(table))
        .put(
            "failures",
            table.cells().stream()
                .filter(cell -> cell.error() != null)
                .limit(MOST_FAILURES)
                .toList());
  }

  private static Table card(Overview.Coverage table) {
    Partition last = table.lastProcessed();
    return new Table(
        table.table(),
        requireNonNullElse(table.description(), ""),
        table.grain() == Grain.NONE ? "Whole table" : "By " + table.grain().label(),
        last == null ? "Never run" : last.isWhole() ? "Built" : last.id(),
        counts(table));
  }

  private static Map<CalendarSign, List<Partition>> bySign(Overview.Coverage table) {
    Map<CalendarSign, List<Partition>> bySign = new EnumMap<>(CalendarSign.class);
    for (Overview.Cell cell : table.cells()) {
      bySign
          .computeIfAbsent(CalendarSign.of(cell), sign -> new ArrayList<>())
          .add(cell.partition());
    }
    return bySign;
  }

  private static List<Count> counts(Overview.Coverage table) {
    List<Count> counts = new ArrayList<>();
    bySign(table)
        .forEach(
            (sign, some) ->
                counts.add(count(sign, Words.number(some.size()) + " " + sign.meaning())));
    Partition last =
        table.cells().isEmpty() ? null : table.cells().get(table.cells().size() - 1).partition();
    long behind =
        table.gaps().getOrDefault(Reason.MISSING, List.of()).stream()
            .filter(partition -> last != null && partition.compareTo(last) > 0)
            .count();
    if (behind > 0) {
      counts.add(count(CalendarSign.MISSING, table.grain().count(behind) + " not loaded since"));
    }
    return counts;
  }

  private static Count count(CalendarSign sign, String words) {
    return new Count(CalendarGrid.kindOf(sign), sign.sign(), words);
  }

  private static List<Problem> problems(Overview.Coverage table) {
    Map<CalendarSign, List<Partition>> notDone = bySign(table);
    notDone
        .keySet()
        .removeAll(Set.of(CalendarSign.DONE, CalendarSign.EXPIRED, CalendarSign.DECLINED));
    List<Problem> problems = new ArrayList<>();
    notDone.forEach(
        (sign, some) ->
            problems.add(
                new Problem(sign.meaning(), table.grain().count(some.size()), Ranges.fold(some))));
    return problems;
  }

  private static String rolling(TableSpec spec) {
    if (spec.isWhole()) {
      return "Whenever it is stale";
    }
    return switch (spec.rolling()) {
      case TableSpec.ROLLING_ALL -> "Every partition whose input changed";
      case TableSpec.LATE_ROWS -> "Late rows of the last " + TableSpec.LATE_DAYS + " days";
      case 0 -> "None";
      default -> "The last " + spec.grain().count(spec.rolling());
    };
  }

  private static String approval(Approval approval) {
    String approvers = String.join(" or ", approval.approvers());
    return !approval.required()
        ? "Not required"
        : "By " + (approvers.isEmpty() ? "any other user" : approvers);
  }
}
