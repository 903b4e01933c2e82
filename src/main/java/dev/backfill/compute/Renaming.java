package dev.backfill.compute;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.Request;
import dev.backfill.bind.BoundTable;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.plan.TableModel;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;

/** Fills a rebuild from the stored rows, where the query has only given their columns new names. */
record Renaming(BoundTable table, Batch batch, Ledger ledger) {

  /**
   * The partitions whose stored rows will do, with their evidence. One that is out of date for
   * another reason is computed instead, unless it has expired and cannot be.
   */
  Map<Partition, Evidence> choose(
      List<Partition> partitions, Request request, Observations observed, Expiry expiry) {
    TableModel model = table.model();
    Map<Partition, Evidence> chosen = new TreeMap<>();
    partitions.forEach(
        partition ->
            ledger
                .evidence(table.name(), partition)
                .filter(
                    evidence ->
                        !table.formerNames(evidence).isEmpty()
                            && evidence.digest().matches(batch.stored().of(partition).digest()))
                .ifPresent(evidence -> chosen.put(partition, evidence)));
    if (!chosen.isEmpty()) {
      Set<Partition> changed =
          observed.changedBy(
              model.inputs().stream().filter(InputModel::tellsChanges).toList(), model, chosen);
      Map<Partition, Evidence> stale = new TreeMap<>(chosen);
      stale
          .entrySet()
          .removeIf(
              one ->
                  !request.force()
                      && request.selection().latest().isEmpty()
                      && !one.getValue().open()
                      && !changed.contains(one.getKey()));
      stale.keySet().removeAll(expiry.of(model, stale, request.allowEmpty()).keySet());
      chosen.keySet().removeAll(stale.keySet());
    }
    return chosen;
  }

  QueryOutput rows(Map<Partition, Evidence> chosen) {
    Layout layout = table.layout();
    StoredRows stored = batch.stored();
    List<String> pieces = new ArrayList<>();
    chosen.keySet().stream()
        .collect(
            Collectors.groupingBy(
                partition -> table.formerNames(requireNonNull(chosen.get(partition)))))
        .forEach(
            (former, some) ->
                pieces.add(
                    batch
                        .scratch()
                        .put(
                            layout.conform(
                                stored
                                    .layout()
                                    .cut(requireNonNull(stored.rows()), some)
                                    .select(
                                        former.entrySet().stream()
                                            .map(
                                                one ->
                                                    col(Sql.name(one.getValue())).as(one.getKey()))
                                            .toArray(Column[]::new)),
                                lit(null).cast("string").as(Layout.PARTITION)))));
    Summaries summaries = Summaries.of(QueryOutput.rows(batch.scratch(), pieces, layout), layout);
    return new QueryOutput(
        pieces,
        chosen.keySet().stream().collect(toMap(partition -> partition, summaries::of)),
        Map.of(),
        0,
        Set.of());
  }
}
