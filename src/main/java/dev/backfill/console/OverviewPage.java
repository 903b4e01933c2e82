package dev.backfill.console;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.history.Overview;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.util.List;

/** The first page: what waits for someone, each table, and what reads what. */
final class OverviewPage {
  private static final int MOST_WAITING = 20;

  record Table(
      String name,
      String description,
      String grain,
      String lastProcessed,
      List<Standings.Count> counts) {}

  record Flow(String table, List<TablePlan.InputPlan> inputs) {}

  private OverviewPage() {}

  static View of(Watcher.Known known, Standings standings) {
    List<Overview.Coverage> tables = standings.overview().tables();
    List<BackfillLine> waiting =
        BackfillLine.in(known.records()).filter(line -> !line.waitsFor().isEmpty()).toList();
    return new View("overview", "Overview", "status")
        .await(standings.check(), Standings.MEANWHILE)
        .put("waiting", waiting.stream().limit(MOST_WAITING).toList())
        .put("moreWaiting", waiting.size() > MOST_WAITING)
        .put(
            "tables",
            tables.stream()
                .map(
                    table ->
                        new Table(
                            table.table(),
                            requireNonNullElse(table.description(), ""),
                            grainOf(table),
                            lastProcessed(table),
                            Standings.counts(table)))
                .toList())
        .put(
            "lineage",
            tables.stream()
                .filter(table -> !table.inputs().isEmpty())
                .map(table -> new Flow(table.table(), table.inputs()))
                .toList());
  }

  static String grainOf(Overview.Coverage table) {
    return table.grain() == Grain.NONE ? "Whole table" : "By " + table.grain().label();
  }

  static String lastProcessed(Overview.Coverage table) {
    Partition last = table.lastProcessed();
    return last == null ? "Never run" : last.isWhole() ? "Built" : last.id();
  }
}
