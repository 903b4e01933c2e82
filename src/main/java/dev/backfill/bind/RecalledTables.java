package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.source.Input;
import dev.backfill.source.InputMemo;
import dev.backfill.source.WholeInput;
import dev.backfill.spark.SparkNeeded;
import dev.backfill.table.TableLogs;
import dev.backfill.time.TimeColumn;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tables of an earlier binding, once logs and file lists have shown that it still holds. */
final class RecalledTables implements KnownTables {
  private final Pipeline pipeline;
  private final Binding binding;
  private final List<TableModel> models = new ArrayList<>();
  private final Map<String, Input> inputs = new HashMap<>();

  /** Throws {@link SparkNeeded} if the binding no longer holds. */
  RecalledTables(
      Pipeline pipeline,
      Binding binding,
      List<String> involved,
      LogicNames names,
      FileAccess files,
      TableLogs logs) {
    this.pipeline = pipeline;
    this.binding = binding;
    Set<String> read = new HashSet<>();
    for (String name : involved) {
      Binding.Table table = table(name);
      TableSpec spec = spec(name).withReads(table.windows());
      InputMemo stored = table.stored();
      if (stored != null) {
        inputs.put(name, stored.recall(spec.location(), logs));
      } else if (logs.tableId(spec.location()).isPresent()) {
        throw new SparkNeeded();
      }
      String logic =
          names.of(
              name, LogicFingerprint.of(pipeline, spec, table.query(), List.of(), table.inputs()));
      models.add(new TableModel(spec, pipeline.zone(), logic, table.obstacle(), table.inputs()));
      read.addAll(requireNonNull(binding.reads().get(name)));
      read.addAll(requireNonNull(binding.checksRead().get(name)));
    }
    if (!names.added().isEmpty()) {
      throw new SparkNeeded();
    }
    for (SourceSpec source : pipeline.sources().values()) {
      if (read.contains(source.name())) {
        inputs.put(
            source.name(),
            requireNonNull(binding.sources().get(source.name())).recall(source, files, logs));
      }
    }
  }

  @Override
  public List<TableModel> models() {
    return List.copyOf(models);
  }

  @Override
  public Input input(InputModel model) {
    return WholeInput.asReadBy(model, opened(model.name()));
  }

  @Override
  public Input published(String table) {
    return opened(table);
  }

  /** A table that does not exist has no stamps, so only digests can tell what it held. */
  private Input opened(String name) {
    return Optional.ofNullable(inputs.get(name)).orElseThrow(SparkNeeded::new);
  }

  @Override
  public List<String> warnings(String table) {
    return table(table).warnings();
  }

  @Override
  public @Nullable TimeColumn timeOf(String table) {
    return table(table).time();
  }

  @Override
  public Map<String, TableIdentity> identities(Collection<String> tableNames) {
    Map<String, TableIdentity> identities = new TreeMap<>();
    for (TableModel model : models) {
      if (tableNames.contains(model.name())) {
        InputMemo stored = table(model.name()).stored();
        String id = stored == null ? null : requireNonNull(stored.table()).landmark().tableId();
        identities.put(
            model.name(), TableIdentity.of(model.spec().location(), pipeline.state(), id));
      }
    }
    return identities;
  }

  @Override
  public BoundTables bound() {
    throw new SparkNeeded();
  }

  private Binding.Table table(String name) {
    return requireNonNull(binding.tables().get(name), name);
  }

  private TableSpec spec(String name) {
    return requireNonNull(pipeline.tables().get(name), name);
  }
}
