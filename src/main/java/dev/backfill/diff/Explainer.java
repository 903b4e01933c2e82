package dev.backfill.diff;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Explanation;
import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Result;
import dev.backfill.api.RowChanges;
import dev.backfill.api.Status;
import dev.backfill.api.TableResult;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.io.Errors;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Measures;
import dev.backfill.rows.RowDiff;
import dev.backfill.rows.RowPair;
import dev.backfill.state.StateFolders;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.TableFormat;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Adds to a backfill's result why its numbers moved: measures over its whole range, segments and
 * rows.
 */
public final class Explainer {
  private final Pipeline pipeline;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;

  public Explainer(
      Pipeline pipeline, TableFormat format, StateFolders folders, ProgressStore progress) {
    this.pipeline = pipeline;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
  }

  /** For a command that has just ended. What it did stands, so nothing here may fail it. */
  public Result afterCommand(Result result, BackfillRecord backfill) {
    Result totals = result;
    try {
      Ledger ledger = progress.ledger();
      Function<TableResult, Map<Partition, Evidence>> range =
          table -> RangeEvidence.now(ledger, backfill, table, pipeline.zone());
      totals = explain(result, backfill, range, DiffRequest.to(DiffRequest.Depth.TOTALS));
      return result.status() == Status.PLANNED
          ? totals
          : explain(result, backfill, range, DiffRequest.to(DiffRequest.Depth.SEGMENTS));
    } catch (Exception e) {
      List<String> notes = new ArrayList<>(totals.notes());
      notes.add("The change could not be broken down: " + Errors.describe(e, pipeline));
      return new Result(totals.id(), totals.status(), totals.tables(), notes);
    }
  }

  /**
   * {@code range} gives each partition's evidence, which for a skipped one replaces its rows by the
   * same.
   */
  Result explain(
      Result result,
      BackfillRecord backfill,
      Function<TableResult, Map<Partition, Evidence>> range,
      DiffRequest wanted) {
    List<String> notes = new ArrayList<>(result.notes());
    List<TableResult> tables = new ArrayList<>();
    Map<String, Optional<RowFinder.Found>> found = new HashMap<>();
    Map<String, Map<Partition, Evidence>> ranges = new HashMap<>();
    for (TableResult table : result.tables()) {
      Map<Partition, Evidence> evidence = range.apply(table);
      TableResult measured = measured(table, backfill, evidence);
      tables.add(measured);
      ranges.put(table.name(), evidence);
      specOf(table, backfill)
          .filter(spec -> needsRows(measured, spec, evidence, wanted))
          .ifPresent(
              spec ->
                  found.put(
                      table.name(),
                      new RowFinder(pipeline, format, folders, spec)
                          .find(backfill, evidence, progress.ledger())));
    }
    if (wanted.isSpecific()) {
      requireRows(backfill, found, wanted);
    }
    tables.replaceAll(
        table ->
            found
                .getOrDefault(table.name(), Optional.empty())
                .map(
                    rows ->
                        answered(
                            table,
                            backfill,
                            rows,
                            requireNonNull(ranges.get(table.name())),
                            wanted,
                            notes))
                .orElse(table));
    // The dry run of an undo is explained by the backfill that it takes back.
    if (result.id().equals(backfill.id())) {
      boolean isPast =
          backfill.state() == BackfillRecord.State.FINISHED
              || backfill.state() == BackfillRecord.State.UNDONE;
      notes.addAll(
          0,
          backfill.frozen().stream()
              .flatMap(change -> change.describe(tables, isPast).stream())
              .toList());
    }
    return new Result(result.id(), result.status(), tables, notes);
  }

  private TableResult measured(
      TableResult table, BackfillRecord backfill, Map<Partition, Evidence> range) {
    Set<String> computed = table.compared().keySet();
    Map<String, Impact> skipped = new HashMap<>();
    range.forEach((partition, evidence) -> skipped.put(partition.id(), evidence.impact()));
    skipped.keySet().removeAll(computed);
    TableResult whole = table.with(new Explanation(List.of(), skipped, List.of(), List.of()));
    return table.with(new Explanation(measuresOf(whole, backfill), skipped, List.of(), List.of()));
  }

  /** Those that the pipeline declares today, or else those of the time. */
  private List<Measure> measuresOf(TableResult table, BackfillRecord backfill) {
    Optional<TableSpec> spec = Optional.ofNullable(pipeline.tables().get(table.name()));
    Map<String, String> recorded = requireNonNull(backfill.tables().get(table.name())).measures();
    return spec.map(known -> known.figures().measures())
        .filter(declared -> !declared.isEmpty())
        .orElseGet(
            () -> {
              if (recorded != null) {
                return recorded.entrySet().stream()
                    .map(measure -> new Measure(measure.getKey(), measure.getValue()))
                    .toList();
              }
              Impact total = table.total();
              return Measures.byName(
                  total.after().plus(total.before()).sums().keySet(),
                  spec.map(TableSpec::key).orElse(List.of()));
            });
  }

  private Optional<TableSpec> specOf(TableResult table, BackfillRecord backfill) {
    return Optional.ofNullable(pipeline.tables().get(table.name()))
        .filter(
            spec -> spec.grain() == requireNonNull(backfill.tables().get(table.name())).grain());
  }

  private static boolean needsRows(
      TableResult table, TableSpec spec, Map<Partition, Evidence> range, DiffRequest wanted) {
    boolean moved =
        range.values().stream().anyMatch(evidence -> evidence.outcome() != Outcome.UNCHANGED);
    return switch (wanted.depth()) {
      case TOTALS -> false;
      // A load or a first build has nothing to explain, and is not slowed for it.
      case SEGMENTS ->
          !spec.figures().segments().isEmpty()
              && isOnRecord(table, range)
              && range.values().stream()
                  .anyMatch(
                      evidence ->
                          evidence.outcome() != Outcome.UNCHANGED
                              && evidence.impact().before().rows() > 0);
      case DIFF ->
          wanted.isSpecific()
              || (moved && !(spec.key().isEmpty() && spec.figures().segments().isEmpty()));
      case REPORT -> moved && !table.compared().isEmpty();
    };
  }

  /**
   * Not where a backfill has rewritten a partition: its record then goes back to the first rows.
   */
  private static boolean isOnRecord(TableResult table, Map<Partition, Evidence> range) {
    Map<String, Impact> compared = table.compared();
    return range.entrySet().stream()
        .allMatch(one -> one.getValue().impact().equals(compared.get(one.getKey().id())));
  }

  private static void requireRows(
      BackfillRecord backfill, Map<String, Optional<RowFinder.Found>> found, DiffRequest wanted) {
    List<RowFinder.Found> all = found.values().stream().flatMap(Optional::stream).toList();
    Optional<String> lost =
        all.stream()
            .filter(rows -> !rows.lost().isEmpty() && wanted.options().rows() != null)
            .map(rows -> Partition.fold(rows.lost()))
            .findFirst();
    if (all.isEmpty() || lost.isPresent()) {
      throw BackfillException.refused(
          "Cannot show the rows that " + backfill.id() + " changed.",
          "its old or new rows"
              + lost.map(partitions -> " of " + partitions).orElse("")
              + " are in no table, stage or backup any more.",
          "leave out --rows and --by; the totals are on record.");
    }
    wanted.requireAnswerable(all.stream().map(rows -> rows.rows().layout().schema()).toList());
  }

  private TableResult answered(
      TableResult table,
      BackfillRecord backfill,
      RowFinder.Found found,
      Map<Partition, Evidence> range,
      DiffRequest wanted,
      List<String> notes) {
    TableSpec spec = specOf(table, backfill).orElseThrow();
    if (!found.lost().isEmpty() && !wanted.columnsFor(spec).isEmpty()) {
      notes.add(
          "%s: the rows of %s are in no table or backup any more, so the line for the rest holds all of their figures."
              .formatted(table.name(), Partition.fold(found.lost())));
    }
    boolean isRollup =
        requireNonNull(backfill.tables().get(table.name())).upstream().stream()
            .anyMatch(backfill.tables()::containsKey);
    TableResult answered =
        wanted.answer(
            table,
            spec,
            found.rows(),
            wanted.depth() == DiffRequest.Depth.DIFF || !isRollup,
            notes);
    if (wanted.depth() != DiffRequest.Depth.DIFF || spec.key().isEmpty()) {
      return answered;
    }
    RowPair changed =
        found
            .rows()
            .cut(
                range.keySet().stream()
                    .filter(
                        partition ->
                            requireNonNull(range.get(partition)).outcome() != Outcome.UNCHANGED)
                    .toList());
    Map<String, RowChanges> changes = new HashMap<>();
    RowDiff.byKey(changed.side(false), changed.side(true), changed.layout(), spec.key())
        .forEach((partition, rows) -> changes.put(partition.id(), rows));
    return new TableResult(
        table.name(),
        table.grain(),
        table.evaluation(),
        table.partitions().stream()
            .map(
                one ->
                    new PartitionResult(
                        one.partition(),
                        one.outcome(),
                        one.reason(),
                        one.impact(),
                        changes.getOrDefault(one.partition(), one.rowChanges()),
                        one.error()))
            .toList(),
        answered.explanation());
  }
}
