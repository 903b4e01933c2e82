package dev.backfill.console;

import dev.backfill.config.TableSpec;
import dev.backfill.history.Overview;
import dev.backfill.report.CalendarSign;
import dev.backfill.report.Ranges;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One table: its calendar, why partitions are out of date, and its definition. */
final class TablePage {
  private static final int MOST_FAILURES = 5;

  record Problem(String meaning, String count, String partitions) {}

  private TablePage() {}

  static View of(String name, Visit visit, Watcher.Known known, Standings standings) {
    TableSpec spec =
        Optional.ofNullable(known.pipeline().tables().get(name))
            .orElseThrow(() -> Rejection.notFound("table " + name));
    Overview.Coverage table = standings.table(name).orElseThrow();
    Map<CalendarSign, List<Partition>> notDone = new EnumMap<>(CalendarSign.class);
    table.cells().stream()
        .filter(
            cell ->
                cell.standing() != Overview.Standing.DONE
                    && cell.standing() != Overview.Standing.EXPIRED)
        .forEach(
            cell ->
                notDone
                    .computeIfAbsent(CalendarSign.of(cell), sign -> new ArrayList<>())
                    .add(cell.partition()));
    return new View("table", name, "status --table " + name)
        .await(standings.check(), Standings.MEANWHILE)
        .put("description", spec.description())
        .put("grain", OverviewPage.grainOf(table))
        .put("lastProcessed", OverviewPage.lastProcessed(table))
        .put(
            "rolling",
            spec.isWhole()
                ? "Whenever it is stale"
                : spec.rolling() == TableSpec.ROLLING_ALL
                    ? "Every partition whose input changed"
                    : spec.rolling() == TableSpec.LATE_ROWS
                        ? "Late rows of the last " + TableSpec.LATE_DAYS + " days"
                        : spec.rolling() == 0
                            ? "None"
                            : "The last " + spec.grain().count(spec.rolling()))
        .put(
            "approval",
            !spec.approval().required()
                ? "Not required"
                : "By "
                    + (spec.approval().approvers().isEmpty()
                        ? "any other user"
                        : String.join(" or ", spec.approval().approvers())))
        .put("location", spec.location().toString())
        .put(
            "sql",
            Optional.ofNullable(spec.logic().sql())
                .map(sql -> sql.stripIndent().strip())
                .orElse("class " + spec.logic().className()))
        .put("inputs", table.inputs())
        .put("counts", Standings.counts(table))
        .put("calendar", table.cells().isEmpty() ? null : CalendarGrid.of(table, visit))
        .put("chosen", visit.params().orNull("start"))
        .put(
            "problems",
            notDone.entrySet().stream()
                .map(
                    kind ->
                        new Problem(
                            kind.getKey().meaning(),
                            spec.grain().count(kind.getValue().size()),
                            Ranges.fold(kind.getValue())))
                .toList())
        .put(
            "failures",
            table.cells().stream()
                .filter(cell -> cell.error() != null)
                .limit(MOST_FAILURES)
                .toList());
  }
}
