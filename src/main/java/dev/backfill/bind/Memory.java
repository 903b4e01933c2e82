package dev.backfill.bind;

import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.spark.Engine;
import dev.backfill.state.StateFolders;
import dev.backfill.state.StateJson;
import dev.backfill.table.TableLogs;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps what binding found, and gives it back to later commands that have not started Spark. */
public final class Memory {
  private static final Logger LOG = LoggerFactory.getLogger(Memory.class);

  private final Engine engine;
  private final Pipeline pipeline;
  private final FileAccess files;
  private final TableLogs logs;
  private final BindingCache cache;

  public Memory(
      Engine engine, Pipeline pipeline, FileAccess files, TableLogs logs, StateFolders folders) {
    this.engine = engine;
    this.pipeline = pipeline;
    this.files = files;
    this.logs = logs;
    this.cache = new BindingCache(files, folders.bindings());
  }

  /** Readies the reading of a binding and of the ledger. */
  public static void preload() {
    StateJson.prepare(BindingCache.Copy.class, BackfillRecord.class);
  }

  /** Empty at the least doubt. Whatever is wrong, binding with Spark then finds it and says so. */
  Optional<KnownTables> recall(Selection selection, Supplier<LogicNames> names) {
    if (!engine.isAsleep() || selection.isPartial() || !Memorizer.suits(pipeline)) {
      return Optional.empty();
    }
    try {
      String key = key();
      for (Binding binding : cache.all()) {
        if (binding.key().equals(key)) {
          List<String> involved = binding.involved(pipeline, selection);
          if (binding.tables().keySet().containsAll(involved)) {
            return Optional.of(
                new RecalledTables(pipeline, binding, involved, names.get(), files, logs));
          }
        }
      }
    } catch (IOException | RuntimeException e) {
      LOG.info("The last binding does not hold, so Spark starts", e);
    }
    return Optional.empty();
  }

  /** See {@link Memorizer#of}. A session that someone else made may have functions of its own. */
  void keep(BoundTables bound, Supplier<BoundTables> again) {
    if (engine.standby().isPresent() && Memorizer.suits(pipeline)) {
      try {
        new Memorizer(pipeline, key()).of(bound, again).ifPresent(cache::add);
      } catch (Exception e) {
        LOG.info("Cannot keep the binding, so the next command starts Spark", e);
      }
    }
  }

  private String key() throws IOException {
    return BindingKey.of(pipeline, engine.standby().orElseThrow().settings());
  }
}
