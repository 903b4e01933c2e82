package dev.backfill.bind;

import static java.util.stream.Collectors.toMap;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Measure;
import dev.backfill.check.Checker;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Definition;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Analysis;
import dev.backfill.query.Batching;
import dev.backfill.query.InputUse;
import dev.backfill.query.Query;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.Input;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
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
    List<Measure> measures,
    EarlierLogic earlier) {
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

  /**
   * For a rebuild that only renames columns: the stored column that holds the values of each new
   * one, in the rows that were computed from this evidence. Otherwise empty.
   */
  public Map<String, String> formerNames(Evidence evidence) {
    if (!awaitsRebuild() || model.readsItself() || evidence.remainder() != null) {
      return Map.of();
    }
    StructType stored = target.latest().orElseThrow().rows().schema();
    Map<String, String> former = earlier.with(evidence.logic()).formerNames();
    // Values that were cast to a narrower type are no longer what the query gives.
    boolean keepsTypes =
        Arrays.stream(layout().schema().fields())
            .allMatch(
                field ->
                    Optional.ofNullable(former.get(field.name().toLowerCase(Locale.ROOT)))
                        .flatMap(name -> SafeCast.field(stored, name))
                        .filter(old -> SafeCast.isSame(old.dataType(), field.dataType()))
                        .isPresent());
    return keepsTypes ? former : Map.of();
  }

  /** The columns of an input that count, with its time, in lower case; null if all of them may. */
  public @Nullable List<String> columnsRead(String name, Input input) {
    InputUse use = analysis.uses().get(name);
    if (use == null) {
      return null;
    }
    Set<String> read = new TreeSet<>(use.columns());
    Stream.ofNullable(input.time())
        .flatMap(time -> time.columns().stream())
        .forEach(column -> read.add(column.toLowerCase(Locale.ROOT)));
    // A dimension's are always named, so that a column which it gains is no change.
    return read.isEmpty() || (input.time() != null && read.size() >= input.schema().size())
        ? null
        : List.copyOf(read);
  }

  /**
   * The query behind the newest of these partitions that other logic has computed, if it is on
   * record.
   */
  public Optional<String> textBefore(Ledger ledger, Collection<Partition> partitions) {
    return new TreeSet<>(partitions)
        .descendingSet().stream()
            .flatMap(partition -> ledger.evidence(name(), partition).stream())
            .map(Evidence::logic)
            .filter(logic -> !logic.equals(model.logic()))
            .findFirst()
            .flatMap(logic -> ledger.logic(name(), logic))
            .map(BackfillRecord.TableLogic::text);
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
