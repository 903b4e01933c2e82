package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Selection;
import dev.backfill.check.Checker;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Analysis;
import dev.backfill.query.InputShape;
import dev.backfill.query.OutputShape;
import dev.backfill.query.Query;
import dev.backfill.query.TimeShape;
import dev.backfill.rows.Layout;
import dev.backfill.rows.Measures;
import dev.backfill.source.Input;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Ties a table's definition to its inputs and its storage, and refuses what cannot work. Nothing is
 * written.
 */
final class TableBinder {
  private final SparkSession spark;
  private final Instant now;
  private final Pipeline pipeline;
  private final Function<SourceSpec, Input> sources;
  private final Snapshots snapshots;
  private final Map<String, BoundTable> upstream;
  private final TableSpec spec;

  /** An input's window, and what the analysis needs of it. */
  private record Bound(InputModel model, InputShape shape, boolean isWallClock) {}

  TableBinder(
      SparkSession spark,
      Pipeline pipeline,
      Instant now,
      Function<SourceSpec, Input> sources,
      Snapshots snapshots,
      Map<String, BoundTable> upstream,
      TableSpec spec) {
    this.snapshots = snapshots;
    this.spark = spark;
    this.pipeline = pipeline;
    this.now = now;
    this.sources = sources;
    this.upstream = upstream;
    this.spec = spec;
  }

  /** Without its SQL checks. */
  BoundTable bind(
      Query query,
      StoredTable target,
      Optional<StructType> inProduction,
      LogicNames names,
      Selection selection) {
    target.requireSupported();
    StructType stored = target.latest().map(pin -> pin.rows().schema()).orElse(null);
    List<Bound> inputs =
        query.reads().stream()
            .sorted()
            .map(
                name ->
                    name.equals(spec.name())
                        ? ownPast(Optional.ofNullable(stored).or(() -> inProduction))
                        : input(name))
            .toList();
    Analysis analysis =
        query.analyse(
            inputs.stream().map(Bound::shape).toList(),
            output(spec.partitionFormat(), spec.allowNondeterministic()));
    TableShape shape =
        TableShape.of(spec, pipeline.zone(), analysis.schema(), stored, selection.isEverything());
    target.requireWritable(shape);
    Checker.requireColumns(spec, shape.layout());
    List<InputModel> models =
        inputs.stream()
            .map(
                input ->
                    input.isWallClock()
                            && spec.grain() != Grain.HOUR
                            && analysis.proved().contains(input.model().name())
                            && Partition.everSkipsMidnight(pipeline.zone())
                        ? input.model().withSkippedTimes()
                        : input.model())
            .toList();
    requireRetainedUntilClosed(models);
    requireFreezable(models);

    String obstacle =
        query.reads().contains(spec.name())
            ? "it reads its own earlier partitions"
            : analysis.obstacle();
    BiFunction<TableSpec, Query, LogicFingerprint> fingerprint =
        (table, logic) ->
            LogicFingerprint.of(pipeline, table, logic.fingerprint(), analysis.functions(), models);
    EarlierLogic earlier =
        new EarlierLogic(
            spark,
            pipeline,
            spec,
            query,
            inputs.stream().map(Bound::shape).toList(),
            fingerprint,
            names);
    TableModel model =
        new TableModel(
            spec,
            pipeline.zone(),
            names.of(spec.name(), fingerprint.apply(spec, query), earlier),
            obstacle,
            models);
    return new BoundTable(
        model,
        query,
        analysis,
        target,
        shape,
        Map.of(),
        List.of(),
        Part.of(spark, selection, spec, shape.layout()).orElse(null),
        Measures.of(spec, shape.layout(), unsummable(query, analysis)),
        earlier);
  }

  /** Refuses a table whose every partition would expire before its last rows are in. */
  private void requireRetainedUntilClosed(List<InputModel> inputs) {
    Partition sample =
        Partition.containing(Instant.parse("2024-01-15T12:00:00Z"), spec.grain(), pipeline.zone());
    Instant closed =
        inputs.stream()
            .filter(InputModel::isWindowed)
            .map(input -> input.windowOf(sample))
            .filter(Window::hasEnd)
            .map(Window::end)
            .max(Comparator.naturalOrder())
            .orElse(Window.DAWN);
    for (InputModel input : inputs) {
      if (closed.isAfter(Window.DAWN) && input.hasExpired(sample, closed)) {
        throw BackfillException.refused(
            "Cannot use the query of " + spec.name() + ".",
            "%s keeps its rows for only %s, so a partition's first rows would be gone before its last are in."
                .formatted(input.name(), input.retention()),
            "read a table that keeps them (docs/guides/recipes.md shows how to build one), or shorten the grain or the windows.");
      }
    }
  }

  /** An upstream table's average is none the more worth adding up for being passed on. */
  private Set<String> unsummable(Query query, Analysis analysis) {
    return Stream.concat(
            Stream.of(analysis),
            query.reads().stream()
                .flatMap(name -> Stream.ofNullable(upstream.get(name)))
                .map(BoundTable::analysis))
        .flatMap(one -> one.unsummable().stream())
        .collect(toSet());
  }

  BoundTable withChecks(BoundTable table, Map<String, Query> queries) {
    Map<String, InputModel> checkInputs = new TreeMap<>();
    Map<String, SqlCheck> checks = new LinkedHashMap<>();
    queries.forEach((name, query) -> checks.put(name, check(query, table.layout(), checkInputs)));
    return new BoundTable(
        table.model(),
        table.query(),
        table.analysis(),
        table.target(),
        table.shape(),
        checks,
        List.copyOf(checkInputs.values()),
        table.part(),
        table.measures(),
        table.earlier());
  }

  private SqlCheck check(Query query, Layout layout, Map<String, InputModel> checkInputs) {
    List<InputShape> shapes = new ArrayList<>();
    for (String read : query.reads()) {
      Bound bound =
          read.equals(spec.name())
              ? bound(
                  read,
                  layout.schema(),
                  layout.time(),
                  new InputModel(
                      read, InputModel.Role.SELF, spec.grain(), Reads.OWN_WINDOW, true, null))
              : input(read);
      if (!read.equals(spec.name())) {
        checkInputs.put(read, bound.model());
      }
      shapes.add(
          new InputShape(
              read,
              bound.shape().schema(),
              bound.shape().time(),
              bound.model().isWindowed(),
              bound.model().isAsOf()));
    }
    TimeFormat format = layout.time() == null ? null : layout.time().format();
    return SqlCheck.analyse(
        spark, now, query, shapes, output(format == null ? null : format.pattern(), true), layout);
  }

  private OutputShape output(@Nullable String format, boolean allowNondeterministic) {
    return new OutputShape(
        spec.partitionColumn(), format, spec.grain(), pipeline.zone(), allowNondeterministic);
  }

  private Bound input(String name) {
    Reads reach = spec.reads().getOrDefault(name, Reads.OWN_WINDOW);
    SnapshotTable snapshot = snapshots.find(name).orElse(null);
    if (snapshot != null) {
      InputModel model = InputModel.ofSnapshot(name, reach);
      return new Bound(
          model,
          new InputShape(
              name, snapshot.schema(model.readsAll()), null, model.readsAll(), model.isAsOf()),
          false);
    }
    BoundTable table = upstream.get(name);
    if (table != null) {
      TimeColumn time = spec.isWhole() ? null : table.layout().time();
      return bound(
          name,
          table.layout().schema(),
          time,
          new InputModel(
              name,
              InputModel.Role.UPSTREAM,
              time == null ? null : table.model().grain(),
              reach,
              true,
              null));
    }
    SourceSpec source = pipeline.sources().get(name);
    if (source == null) {
      throw BackfillException.refused(
          "Cannot use the query of " + spec.name() + ".",
          "it reads %s, which the pipeline does not declare (%s)."
              .formatted(name, spec.logic().origin()),
          "declare it under sources, or read one of: "
              + Stream.of(
                      pipeline.sources().keySet(),
                      pipeline.views().keySet(),
                      pipeline.snapshots().keySet(),
                      pipeline.tables().keySet())
                  .flatMap(Set::stream)
                  .collect(joining(", "))
              + ".");
    }
    if ((spec.isWhole() || reach.equals(Reads.ALL)) && source.retention() != null) {
      throw BackfillException.refused(
          "Cannot use the query of " + spec.name() + ".",
          "with %s it reads all of %s, which keeps its rows for only %s, so older ones would drop out unnoticed."
              .formatted(
                  spec.isWhole() ? "grain = none" : "reads." + name + " = all",
                  name,
                  source.retention()),
          "read a table that keeps them (docs/guides/recipes.md shows how to build one) or, if only what is left is meant, declare that source again without retention.");
    }
    Input input = sources.apply(source);
    TimeColumn time = spec.isWhole() ? null : input.time();
    return bound(
        name,
        input.schema(),
        time,
        new InputModel(
            name,
            InputModel.Role.SOURCE,
            time == null ? null : time.resolution(),
            reach,
            input.tellsChanges(),
            source.retention()));
  }

  private Bound ownPast(Optional<StructType> stored) {
    if (spec.isWhole()) {
      throw BackfillException.refused(
          "Cannot use the query of " + spec.name() + ".",
          "it reads its own table, which with grain = none has no earlier partition.",
          "compute it from its inputs alone, or give it a grain.");
    }
    Reads reach = spec.reads().getOrDefault(spec.name(), Reads.OWN_WINDOW);
    if (reach.before().equals(Reach.NONE) || !reach.after().equals(Reach.NONE)) {
      throw BackfillException.refused(
          "Cannot use the query of " + spec.name() + ".",
          "it reads its own table, of which it can see only earlier partitions.",
          "say how many, as in reads.%s { before = 1d }.".formatted(spec.name()));
    }
    StructType schema =
        TableShape.declared(spec)
            .or(() -> stored)
            .orElseThrow(
                () ->
                    BackfillException.refused(
                        "Cannot use the query of " + spec.name() + ".",
                        "it reads its own table, which does not exist yet.",
                        "give its columns in tables.%s.schema.".formatted(spec.name())));
    return bound(
        spec.name(),
        schema,
        TableShape.layoutOf(spec, pipeline.zone(), schema).time(),
        new InputModel(spec.name(), InputModel.Role.SELF, spec.grain(), reach, true, null));
  }

  private Bound bound(String name, StructType schema, @Nullable TimeColumn time, InputModel model) {
    TimeFormat format = time == null ? null : time.format();
    TimeShape timeShape =
        time == null || model.readsAll()
            ? null
            : new TimeShape(
                time.columns(),
                format == null ? null : format.pattern(),
                requireNonNull(model.resolution()),
                model.role() != InputModel.Role.SOURCE,
                model.reach(),
                model.isWidenedFor(spec.grain()));
    return new Bound(
        model,
        new InputShape(name, schema, timeShape, spec.reads().containsKey(name)),
        time != null && time.isWallClock() && model.role() == InputModel.Role.SOURCE);
  }

  private void requireFreezable(List<InputModel> inputs) {
    for (InputModel input : inputs) {
      if (spec.freeze() != null && input.readsAll() && !input.isSnapshot()) {
        throw BackfillException.refused(
            "Cannot freeze the table " + spec.name() + ".",
            "it reads all of %s, so a row could move between a frozen partition and an open one, and be in both or in neither."
                .formatted(input.name()),
            "give this table freeze = off.");
      }
    }
  }
}
