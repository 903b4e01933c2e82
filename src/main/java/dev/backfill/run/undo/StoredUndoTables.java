package dev.backfill.run.undo;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.bind.Binder;
import dev.backfill.bind.BoundPlan;
import dev.backfill.config.Location;
import dev.backfill.config.Logic;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Definition;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.Restoration;
import dev.backfill.run.RunTables;
import dev.backfill.run.commit.Sink;
import dev.backfill.run.commit.TableSink;
import dev.backfill.state.StateFolders;
import dev.backfill.state.backup.Backups;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.types.StructType;

/**
 * A pipeline's real tables and backups, for an undo. Only what is computed again needs a query or a
 * source.
 */
public final class StoredUndoTables implements UndoTables<Replacement> {
  private final BackfillRecord original;
  private final Pipeline pipeline;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final Binder binder;
  private final Function<BoundPlan, RunTables> toRun;
  private final Map<String, Backups> backups = new HashMap<>();
  private final Map<String, SavedRows> saved = new HashMap<>();
  private final Map<List<Object>, RunTables> bound = new HashMap<>();

  public StoredUndoTables(
      BackfillRecord original,
      Pipeline pipeline,
      TableFormat format,
      StateFolders folders,
      ProgressStore progress,
      Binder binder,
      Function<BoundPlan, RunTables> toRun) {
    this.original = original;
    this.pipeline = pipeline;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
    this.binder = binder;
    this.toRun = toRun;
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
        .orElseThrow(() -> refused(table, "its grain or time zone has changed since"));
  }

  @Override
  public Sink<Replacement> sink(String table) {
    return saved(table).sink();
  }

  @Override
  public Map<Partition, List<Digest>> earlierDigests(String table, List<Partition> partitions) {
    return saved(table).earlierDigests(partitions);
  }

  @Override
  public Saved<Replacement> savedRows(Restoration part, List<Partition> partitions) {
    return saved(part.table()).of(part, partitions, progress.ledger());
  }

  @Override
  public RunTables with(
      String table,
      String logic,
      Map<String, String> former,
      Map<String, Map<Partition, Evidence>> pinned,
      boolean beforeColumnsGoBack) {
    return bound.computeIfAbsent(
        List.of(table, logic, beforeColumnsGoBack),
        key -> bind(table, logic, former, pinned, beforeColumnsGoBack));
  }

  /**
   * The fingerprint proves that what is on record, with the file's other keys, is that very logic.
   */
  private RunTables bind(
      String table,
      String logic,
      Map<String, String> former,
      Map<String, Map<Partition, Evidence>> pinned,
      boolean beforeColumnsGoBack) {
    Pipeline allFormer = pipeline;
    for (Map.Entry<String, String> other : former.entrySet()) {
      allFormer = recorded(allFormer, other.getKey(), other.getValue());
    }
    Request.Builder request = Request.builder().tables(table).noDownstream();
    String cause =
        "what is on record does not give the logic that it had before, as when a source's definition or a class has changed.";
    for (Pipeline candidate :
        former.isEmpty()
            ? List.of(pipeline, recorded(pipeline, table, logic))
            : List.of(
                recorded(allFormer, table, logic), pipeline, recorded(pipeline, table, logic))) {
      try {
        BoundPlan plan =
            binder
                .with(candidate)
                .withoutWork(
                    original.id(),
                    (beforeColumnsGoBack ? request.full() : request).build(),
                    pinned);
        if (plan.tables().get(table).model().logic().equals(logic)) {
          return toRun.apply(plan);
        }
      } catch (BackfillException e) {
        cause = e.why();
      }
    }
    throw BackfillException.refused(
        "Cannot compute " + table + " as it was.", cause, "put the pipeline file back as it was.");
  }

  private Pipeline recorded(Pipeline base, String table, String fingerprint) {
    TableSpec spec = base.tables().get(table);
    BackfillRecord.TableLogic logic = progress.ledger().logic(table, fingerprint).orElse(null);
    if (spec == null || logic == null) {
      return base;
    }
    Logic query = new Logic(logic.text(), "the record of " + table, 1, null);
    Definition definition = logic.definition();
    return definition == null
        ? base.with(spec.withLogic(query, spec.reads(), spec.schema()), Map.of())
        : base.with(
            spec.withLogic(query, definition.reads(), definition.schema()), definition.values());
  }

  @Override
  public TableIdentity identity(String table) {
    Location location = requireNonNull(pipeline.tables().get(table)).location();
    return TableIdentity.of(
        location,
        pipeline.state(),
        format.table(location).latest().map(Snapshot::tableId).orElse(null));
  }

  private SavedRows saved(String table) {
    return saved.computeIfAbsent(
        table,
        name -> {
          TableSpec spec = spec(table);
          StoredTable stored = format.table(spec.location());
          List<Backup> all = backups(table);
          StructType columns =
              stored
                  .latest()
                  .map(snapshot -> snapshot.rows().schema())
                  .orElseGet(() -> Backups.schemaOf(all.get(all.size() - 1)));
          return new SavedRows(
              original,
              pipeline,
              spec,
              files(table),
              TableSink.published(
                  stored, spec, TableShape.layoutOf(spec, pipeline.zone(), columns), folders));
        });
  }

  private Backups files(String table) {
    return backups.computeIfAbsent(table, name -> folders.backups(original.id(), table));
  }

  private TableSpec spec(String table) {
    TableSpec spec = pipeline.tables().get(table);
    if (spec == null || spec.grain() != requireNonNull(original.tables().get(table)).grain()) {
      throw refused(table, "the pipeline no longer has that table at the grain that it wrote");
    }
    return spec;
  }

  private BackfillException refused(String table, String cause) {
    return BackfillException.refused(
        "Cannot undo %s in %s.".formatted(original.id(), table),
        cause + ".",
        "undo with the pipeline file as it was.");
  }
}
