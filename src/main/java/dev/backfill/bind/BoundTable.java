package dev.backfill.bind;

import static java.util.stream.Collectors.toMap;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Measure;
import dev.backfill.check.Checker;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Definition;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Analysis;
import dev.backfill.query.Batching;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table of the pipeline with its query analysed and its storage found.
 *
 * @param checkInputs the windows of what its SQL checks read besides the table itself
 * @param part present for the table of a partial backfill
 */
public record BoundTable(
    TableModel model,
    Query query,
    Analysis analysis,
    StoredTable target,
    TableShape shape,
    Map<String, SqlCheck> sqlChecks,
    List<InputModel> checkInputs,
    @Nullable Part part,
    List<Measure> measures) {
  public String name() {
    return model.name();
  }

  public TableSpec spec() {
    return model.spec();
  }

  public Layout layout() {
    return shape.layout();
  }

  public Batching batching() {
    String obstacle = model.obstacle();
    return obstacle == null ? analysis.batching() : new Batching.PerPartition(obstacle);
  }

  public StoredRows stored(Collection<Partition> partitions) {
    return StoredRows.read(target, spec(), layout(), partitions);
  }

  TableIdentity identity(String state) {
    return TableIdentity.of(
        spec().location(), state, target.latest().map(Snapshot::tableId).orElse(null));
  }

  /** Whether all its rows are still to be replaced under a new schema. */
  public boolean awaitsRebuild() {
    return shape.rebuildCause() != null
        && target.latest().filter(pin -> shape.replaces(pin.rows().schema())).isPresent();
  }

  public BackfillRecord.TableLogic logic(Pipeline pipeline) {
    return new BackfillRecord.TableLogic(
        model.logic(),
        query.text(),
        model.grain(),
        model.obstacle() == null ? Evaluation.SPAN : Evaluation.PER_PARTITION,
        model.tableInputs().stream()
            .map(InputModel::name)
            .filter(input -> !input.equals(name()))
            .toList(),
        Checker.namesIn(spec()),
        measures.stream()
            .collect(
                toMap(Measure::name, Measure::formula, (one, other) -> one, LinkedHashMap::new)),
        Definition.of(pipeline, spec(), query.text(), List.of(layout().schema().fieldNames())));
  }
}
