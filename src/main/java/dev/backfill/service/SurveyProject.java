package dev.backfill.service;

import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Staleness;
import dev.backfill.status.Overview;
import dev.backfill.status.StatusReader;
import dev.backfill.status.Survey;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.stream.Stream;

/** {@code status} for the console, which goes on past a broken source or query. */
record SurveyProject(Workspace at) {
  Survey run() {
    BoundTables tables = at.binder().whatever(StatusReader.everything(List.of()));
    Ledger ledger = at.ledger();
    Staleness staleness =
        new Staleness(
            ledger, at.binder().observer(tables), tables.models(), at.clock().now(), false);
    Map<String, String> problems = new HashMap<>();
    tables.unbound().forEach((name, failure) -> problems.put(name, at.describe(failure)));
    tables.unbound().keySet().stream()
        .flatMap(name -> tables.parsed().reads().getOrDefault(name, Set.of()).stream())
        .filter(at.pipeline().sources()::containsKey)
        .distinct()
        .toList()
        .forEach(source -> attempt(source, () -> tables.input(source).schema(), problems));

    Map<String, Overview.Coverage> checked = new HashMap<>();
    Map<String, Survey.QueryTexts> changes = new HashMap<>();
    Map<String, NavigableSet<Partition>> behind = new HashMap<>();
    for (BoundTable table : tables.all()) {
      table.model().tableInputs().stream()
          .flatMap(input -> Stream.ofNullable(problems.get(input.name())))
          .findFirst()
          .ifPresentOrElse(
              problem -> problems.put(table.name(), problem),
              () ->
                  attempt(
                      table.name(),
                      () ->
                          checked.put(
                              table.name(),
                              StatusReader.afterUpstream(
                                  ledger, staleness, table.model(), at.clock().now(), behind)),
                      problems));
      table
          .textBefore(ledger, ledger.known(table.model()))
          .ifPresent(
              before ->
                  changes.put(table.name(), new Survey.QueryTexts(before, table.query().text())));
    }
    Map<String, Set<String>> reads = tables.parsed().named();
    at.pipeline()
        .tables()
        .keySet()
        .forEach(table -> reads.computeIfAbsent(table, ledger::inputsOf));
    return new Survey(checked, problems, reads, changes);
  }

  private void attempt(String name, Runnable check, Map<String, String> problems) {
    try {
      check.run();
    } catch (Exception e) {
      problems.put(name, at.describe(e));
    }
  }
}
