package dev.backfill.bind;

import dev.backfill.config.Pipeline;
import dev.backfill.config.SourceSpec;
import dev.backfill.source.InputMemo;
import dev.backfill.source.TableInput;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableShape;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Turns bound tables into a {@link Binding}, unless they depend on something that has no key. */
final class Memorizer {
  private final Pipeline pipeline;
  private final String key;

  Memorizer(Pipeline pipeline, String key) {
    this.pipeline = pipeline;
    this.key = key;
  }

  /** A class can change unseen, and says itself what it reads. */
  static boolean suits(Pipeline pipeline) {
    return pipeline.environment() == null
        && pipeline.tables().values().stream()
            .flatMap(
                table ->
                    Stream.concat(Stream.of(table.logic()), table.checks().sql().values().stream()))
            .allMatch(logic -> logic.className() == null);
  }

  /** {@code again} binds the same tables anew, for when the command has created or altered one. */
  Optional<Binding> of(BoundTables bound, Supplier<BoundTables> again) {
    return sourcesOf(bound)
        .flatMap(sources -> asItStands(bound, sources).or(() -> asItStands(again.get())))
        .filter(this::holdsNoSecret);
  }

  private Optional<Binding> asItStands(BoundTables bound) {
    return sourcesOf(bound).flatMap(sources -> asItStands(bound, sources));
  }

  private Optional<Binding> asItStands(BoundTables bound, Map<String, InputMemo> sources) {
    ParsedPipeline parsed = bound.parsed();
    return tablesOf(bound)
        .map(tables -> new Binding(key, parsed.reads(), parsed.checksRead(), tables, sources));
  }

  /** Empty where binding again would not help either. */
  private Optional<Map<String, InputMemo>> sourcesOf(BoundTables bound) {
    if (!bound.unbound().isEmpty()
        || !bound.parsed().isWhole()
        || !bound.all().stream().allMatch(Memorizer::hasKey)) {
      return Optional.empty();
    }
    Map<String, InputMemo> memos = new TreeMap<>();
    for (SourceSpec source : pipeline.sources().values()) {
      if (bound.models().stream()
          .anyMatch(table -> bound.parsed().allReadsOf(table.name()).contains(source.name()))) {
        Optional<InputMemo> memo =
            source.location().table() == null
                ? bound.input(source.name()).memo()
                : Optional.empty();
        if (memo.isEmpty()) {
          return Optional.empty();
        }
        memos.put(source.name(), memo.get());
      }
    }
    return Optional.of(memos);
  }

  private static boolean hasKey(BoundTable table) {
    return table.spec().location().table() == null && table.analysis().functions().isEmpty();
  }

  private Optional<Map<String, Binding.Table>> tablesOf(BoundTables bound) {
    Map<String, Binding.Table> tables = new TreeMap<>();
    for (BoundTable table : bound.all()) {
      Snapshot first = bound.firstSeen(table.name()).orElse(null);
      InputMemo stored =
          first == null || !keepsItsColumns(table, first)
              ? null
              : new TableInput(first, table.layout()::conform, table.layout().time())
                  .memo()
                  .orElse(null);
      if (stored == null && (first != null || table.target().latest().isPresent())) {
        return Optional.empty();
      }
      tables.put(
          table.name(),
          new Binding.Table(
              table.spec().reads(),
              table.query().fingerprint(),
              table.model().obstacle(),
              table.model().inputs(),
              table.analysis().warnings(),
              table.layout().time(),
              stored));
    }
    return Optional.of(tables);
  }

  /** Only then is its shape the same for every selection, since {@code --full} may rebuild it. */
  private boolean keepsItsColumns(BoundTable table, Snapshot stored) {
    return TableShape.of(
                table.spec(),
                pipeline.zone(),
                table.analysis().schema(),
                stored.rows().schema(),
                true)
            .rebuildCause()
        == null;
  }

  /** These may quote a query. */
  private boolean holdsNoSecret(Binding binding) {
    return binding.tables().values().stream()
        .flatMap(
            table -> Stream.concat(Stream.ofNullable(table.obstacle()), table.warnings().stream()))
        .allMatch(text -> pipeline.redact(text).equals(text));
  }
}
