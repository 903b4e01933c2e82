package dev.backfill.execute;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Restoration;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Summaries;
import dev.backfill.state.Backups;
import dev.backfill.state.StateFolders;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableFormat;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** A pipeline's real tables and backups, for an undo. Only rollups need a query or a source. */
public final class StoredUndoTables implements UndoTables<Replacement> {
  private final Header original;
  private final Request request;
  private final Pipeline pipeline;
  private final TableFormat format;
  private final StateFolders folders;
  private final Binder binder;
  private final BiConsumer<BoundPlan, Attempt> runner;
  private final Map<String, Backups> backups = new HashMap<>();
  private final Map<String, TableSink> sinks = new HashMap<>();
  private @Nullable BoundPlan bound;

  public StoredUndoTables(
      Header original,
      Request request,
      Pipeline pipeline,
      TableFormat format,
      StateFolders folders,
      Binder binder,
      BiConsumer<BoundPlan, Attempt> runner) {
    this.original = original;
    this.request = request;
    this.pipeline = pipeline;
    this.format = format;
    this.folders = folders;
    this.binder = binder;
    this.runner = runner;
  }

  @Override
  public List<Backup> backups(String table) {
    return files(table).list();
  }

  @Override
  public String pathOf(String table, String backupFolder) {
    return files(table).pathOf(backupFolder);
  }

  @Override
  public Partition partition(String table, String partitionId) {
    return Partition.fromId(partitionId, spec(table).grain(), pipeline.zone())
        .orElseThrow(
            () ->
                refused(
                    table,
                    "its grain or time zone has changed since",
                    "undo with the pipeline file as it was"));
  }

  @Override
  public Sink<Replacement> sink(String table) {
    return sinks.computeIfAbsent(
        table,
        name -> {
          List<Backup> all = backups(table);
          return TableSink.published(
              format.table(spec(table).location()),
              spec(table),
              layoutOf(table, all.get(all.size() - 1)),
              folders);
        });
  }

  @Override
  public Replacement savedRows(Restoration part, List<Partition> partitions) {
    String table = part.table();
    StoredRows stored = requireNonNull(sinks.get(table)).stored(partitions);
    TableShape shape =
        part.rebuild()
            .map(
                backup ->
                    TableShape.restoring(spec(table), pipeline.zone(), Backups.schemaOf(backup)))
            .orElse(new TableShape(stored.layout(), null));
    Snapshot snapshot = stored.snapshot();
    if (snapshot != null && shape.replaces(stored.layout().schema())) {
      if (!stored.layout().outside(snapshot.rows(), partitions).isEmpty()) {
        throw refused(
            table,
            "it rebuilt the table under new columns, and rows loaded since cannot go back to the old ones",
            "put the old query back, and run it with --full");
      }
      // Refuses, before anything is written, a constraint that needs the new columns.
      snapshot.lostInRebuild(shape);
    }
    Dataset<Row> rows;
    Summaries saved;
    try {
      rows = files(table).rows(partitions, part::first, shape.layout());
      saved = Summaries.of(rows, shape.layout());
    } catch (Exception e) {
      throw BackfillException.refused(
          "Cannot undo %s in %s.".formatted(original.id(), table),
          "its backup of %s cannot be read: %s"
              .formatted(Partition.fold(partitions), Errors.describe(e, pipeline)),
          "restore the backup's files, or backfill with the old query.",
          e);
    }
    List<Partition> damaged =
        partitions.stream()
            .filter(
                partition ->
                    !saved.of(partition).digest().equals(part.first(partition).item().before()))
            .toList();
    if (!damaged.isEmpty()) {
      throw refused(
          table,
          "the backup of %s does not give the rows that were saved: its files or the table's columns have changed"
              .formatted(Partition.fold(damaged)),
          "undo later backfills first, or backfill with the old query");
    }
    return new Replacement(shape, rows, partitions, saved);
  }

  @Override
  public void prepareToRecompute() {
    bound();
  }

  @Override
  public Set<Partition> outdated(String table, Map<Partition, Evidence> saved) {
    if (saved.values().stream().allMatch(evidence -> evidence.logic().isEmpty())) {
      return Set.of();
    }
    TableModel model = bound().tables().get(table).model();
    // Rows of another logic, or of two, cannot be computed again.
    Map<Partition, Evidence> computable = new TreeMap<>(saved);
    computable
        .values()
        .removeIf(
            evidence -> !evidence.logic().equals(model.logic()) || evidence.remainder() != null);
    return bound().observer().changedInputs(model, InputModel.Role.UPSTREAM, computable);
  }

  @Override
  public void recompute(TablePlan work, Attempt attempt) {
    BoundPlan tables = bound();
    // Going back is as large a change as the one that was let through.
    Request waiving = request.toBuilder().acceptCheck("max-change").build();
    runner.accept(
        new BoundPlan(
            waiving,
            tables.tables(),
            tables.observer(),
            tables.stage(),
            new Plan(attempt.journal().id(), List.of(work), List.of())),
        attempt);
  }

  private BoundPlan bound() {
    if (bound == null) {
      bound = binder.withoutWork(original.id(), Request.builder().build());
    }
    return bound;
  }

  private Backups files(String table) {
    return backups.computeIfAbsent(table, name -> folders.backups(original.id(), table));
  }

  private Layout layoutOf(String table, Backup backup) {
    return TableShape.layoutOf(spec(table), pipeline.zone(), Backups.schemaOf(backup));
  }

  private TableSpec spec(String table) {
    TableSpec spec = pipeline.tables().get(table);
    if (spec == null || spec.grain() != requireNonNull(original.tables().get(table)).grain()) {
      throw refused(
          table,
          "the pipeline no longer has that table at the grain that it wrote",
          "undo with the pipeline file as it was");
    }
    return spec;
  }

  private BackfillException refused(String table, String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot undo %s in %s.".formatted(original.id(), table), cause + ".", wayOut + ".");
  }
}
