package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.config.Pipeline;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.TableModel;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.TimeColumns;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.InputDigests;
import dev.backfill.source.InputTypes;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Looks at inputs and stored rows for the planner: first at logs and file lists, and at rows only
 * where those leave doubt.
 */
public final class ChangeObserver implements Observations {
  /** Delta cleans its log after 30 days, so a stamp is renewed well before. */
  private static final Duration STAMP_LIFE = Duration.ofDays(7);

  private final Pipeline pipeline;
  private final ProgressStore progress;
  private final Clock clock;
  private final Listener listener;
  private final Function<String, Stage> stages;
  private final BoundTables tables;
  private final Map<Entry, Entry> confirmations = new LinkedHashMap<>();
  private final Map<String, Optional<Window>> extents = new HashMap<>();
  private final Map<String, List<RowCounts>> counted = new HashMap<>();

  ChangeObserver(
      Pipeline pipeline,
      ProgressStore progress,
      Clock clock,
      Listener listener,
      Function<String, Stage> stages,
      BoundTables tables) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
    this.stages = stages;
    this.tables = tables;
  }

  /**
   * Each success that took reading rows to find still true, with an entry that spares the next
   * read.
   */
  public Map<Entry, Entry> confirmations() {
    return confirmations;
  }

  @Override
  public Set<Partition> changedBy(
      List<InputModel> inputs, TableModel model, Map<Partition, Evidence> finished) {
    return changedInputs(model, inputs, inputsOf(model), finished, new HashSet<>(), true).keySet();
  }

  @Override
  public Map<Partition, Reason> changes(TableModel model, Map<Partition, Evidence> finished) {
    Map<String, Input> inputs = inputsOf(model);
    Set<Partition> scanned = new HashSet<>();
    Map<Partition, Reason> changes =
        changedInputs(model, model.inputs(), inputs, finished, scanned, false);
    Input target = tables.published(tables.get(model.name()));
    List<Partition> suspects =
        finished.entrySet().stream()
            .filter(
                entry ->
                    !changes.containsKey(entry.getKey())
                        && target.mayHaveChanged(
                            entry.getValue().targetStamp(), entry.getKey().window()))
            .map(Map.Entry::getKey)
            .toList();
    if (!suspects.isEmpty()) {
      BoundTable table = tables.get(model.name());
      boolean rebuild = table.awaitsRebuild();
      Summaries stored =
          Summaries.of(table.layout().cut(target.rows(Windows.ALL), suspects), table.layout());
      suspects.stream()
          .filter(
              partition ->
                  rebuild
                      || !stored
                          .of(partition)
                          .digest()
                          .matches(requireNonNull(finished.get(partition)).digest()))
          .forEach(partition -> changes.put(partition, Reason.TARGET_CHANGED));
      scanned.addAll(suspects);
    }
    Ledger ledger = progress.ledger();
    Instant now = clock.instant();
    Map<String, String> types = new HashMap<>();
    inputs.forEach((name, input) -> types.put(name, new InputTypes(input).signature()));
    finished.forEach(
        (partition, evidence) ->
            ledger
                .finished(model.name(), partition)
                .filter(
                    entry ->
                        !changes.containsKey(partition) && entry.requireEvidence().equals(evidence))
                .filter(
                    entry ->
                        scanned.contains(partition)
                            || needsRenewal(model, inputs, partition, evidence)
                            || target.needsRenewal(evidence.targetStamp(), partition.window())
                            || requireNonNullElse(entry.completedAt(), now)
                                .plus(STAMP_LIFE)
                                .isBefore(now))
                .ifPresent(
                    entry -> {
                      Evidence renewed =
                          evidence.restamped(
                              restamped(model, inputs, types, partition, evidence),
                              target.stamp(partition.window()));
                      if (!renewed.equals(evidence)) {
                        confirmations.put(entry, entry.confirmed(renewed, now));
                      }
                    }));
    return changes;
  }

  /**
   * The partitions on record that have only gained rows, by id, provided that logs and file lists
   * show all the others to be unchanged. It reads no row.
   */
  public Optional<Set<String>> withLateRowsAlone(TableModel model, Instant now) {
    Ledger ledger = progress.ledger();
    Map<String, Input> inputs = inputsOf(model);
    Map<String, InputTypes> types = new HashMap<>();
    inputs.forEach((name, input) -> types.put(name, new InputTypes(input)));
    Input target = tables.published(tables.get(model.name()));
    Set<String> late = new TreeSet<>();
    for (Partition partition : ledger.known(model)) {
      Evidence evidence = ledger.evidence(model.name(), partition).orElse(null);
      if (evidence == null
          || (ledger.isExpired(model.name(), partition) && model.isPastRetention(partition, now))) {
        continue;
      }
      for (InputModel read : model.inputs()) {
        Input input = requireNonNull(inputs.get(read.name()));
        InputMark mark = evidence.inputs().get(read.name());
        Window window = read.windowOf(partition);
        if (mark != null && read.isAsOf()) {
          if (tables.snapshots().differs(read.name(), partition, mark)) {
            return Optional.empty();
          }
          continue;
        }
        if (mark == null
            || requireNonNull(types.get(read.name())).differFrom(mark, window)
            || input.mayHaveLost(mark.stamp(), window)) {
          return Optional.empty();
        }
        if (input.mayHaveChanged(mark.stamp(), window)) {
          if (mark.digest() != null) {
            return Optional.empty();
          }
          late.add(partition.id());
        }
      }
      if (ledger.finished(model.name(), partition).isPresent()
          && target.mayHaveChanged(evidence.targetStamp(), partition.window())) {
        return Optional.empty();
      }
    }
    return Optional.of(late);
  }

  @Override
  public Map<Partition, Reason> changesSinceStaging(
      TableModel model, Map<Partition, Evidence> staged, String backfillId) {
    BoundTable table = tables.get(model.name());
    Map<Partition, Reason> changes =
        changedInputs(model, model.inputs(), inputsOf(model), staged, new HashSet<>(), false);
    StoredRows stored = table.stored(staged.keySet());
    Summaries inStage =
        Summaries.of(
            table.layout().cut(stages.apply(backfillId).rows(table), staged.keySet()),
            table.layout());
    staged.forEach(
        (partition, evidence) -> {
          if (!evidence.isPublishable(
              stored.of(partition).digest(), inStage.of(partition).digest())) {
            changes.put(partition, Reason.TARGET_CHANGED);
          }
        });
    return changes;
  }

  @Override
  public boolean mayHaveLost(InputModel read, InputMark mark, Window window) {
    return !read.isSnapshot() && tables.input(read).mayHaveLost(mark.stamp(), window);
  }

  @Override
  public RowCounts count(InputModel read, Windows windows, Grain unit) {
    return counted.getOrDefault(read.name(), List.of()).stream()
        .filter(counts -> counts.covers(windows, unit))
        .findFirst()
        .orElseGet(
            () -> {
              Input input = tables.input(read.name());
              try {
                return profile(read, input, windows, unit, false).counts();
              } catch (Exception e) {
                throw new RowCounts.Unreadable(e);
              }
            });
  }

  /** A source is pinned, so its counts hold for the rest of the command. */
  private InputDigests profile(
      InputModel read, Input input, Windows windows, Grain unit, boolean withDigest) {
    try (BatchInput slice = new BatchInput(input, windows, false)) {
      InputDigests profile = slice.profile(windows, unit, withDigest);
      if (read.role() == InputModel.Role.SOURCE) {
        counted.computeIfAbsent(read.name(), name -> new ArrayList<>()).add(profile.counts());
      }
      return profile;
    }
  }

  private Map<Partition, Reason> changedInputs(
      TableModel model,
      List<InputModel> reads,
      Map<String, Input> inputs,
      Map<Partition, Evidence> recorded,
      Set<Partition> scanned,
      boolean rereads) {
    Map<Partition, Reason> changes = new HashMap<>();
    for (InputModel read : reads) {
      Input input = requireNonNull(inputs.get(read.name()));
      InputTypes types = new InputTypes(input);
      Map<Partition, Digest> suspects = new HashMap<>();
      recorded.forEach(
          (partition, evidence) -> {
            InputMark mark = evidence.inputs().get(read.name());
            Window window = read.windowOf(partition);
            if (mark == null
                || (read.isAsOf()
                    ? tables.snapshots().differs(read.name(), partition, mark)
                    : types.differFrom(mark, window))) {
              changes.put(partition, Reason.INPUT_CHANGED);
            } else if (!changes.containsKey(partition)
                && !read.isAsOf()
                && ((rereads && !read.tellsChanges())
                    || input.mayHaveChanged(mark.stamp(), window))) {
              Digest digest = mark.digest();
              if (digest == null) {
                changes.put(partition, Reason.INPUT_CHANGED);
              } else {
                suspects.put(partition, digest);
              }
            }
          });
      scanned.addAll(suspects.keySet());
      differing(model, read, input, suspects)
          .forEach(partition -> changes.put(partition, Reason.INPUT_CHANGED));
    }
    return changes;
  }

  private Collection<Partition> differing(
      TableModel model, InputModel read, Input input, Map<Partition, Digest> recorded) {
    if (recorded.isEmpty()) {
      return List.of();
    }
    Windows windows = read.windowsOf(recorded.keySet());
    try {
      InputDigests profile =
          profile(read, input, windows, RowCounts.unitFor(read, model.grain()), true);
      return recorded.keySet().stream()
          .filter(
              partition ->
                  !profile.digest(read.windowOf(partition)).matches(recorded.get(partition)))
          .toList();
    } catch (Exception e) {
      // When unsure, recompute: that also finds the partitions whose rows cannot be read.
      listener.on(
          new Event.Note(
              "Cannot tell what changed in %s, so all of it counts as changed: %s"
                  .formatted(read.name(), Errors.describe(e, pipeline))));
      return recorded.keySet();
    }
  }

  private static boolean needsRenewal(
      TableModel model, Map<String, Input> inputs, Partition partition, Evidence evidence) {
    return model.inputs().stream()
        .anyMatch(
            read -> {
              InputMark mark = requireNonNull(evidence.inputs().get(read.name()));
              return mark.types() == null
                  || requireNonNull(inputs.get(read.name()))
                      .needsRenewal(mark.stamp(), read.windowOf(partition));
            });
  }

  private Map<String, Input> inputsOf(TableModel model) {
    return model.inputs().stream().collect(Collectors.toMap(InputModel::name, tables::input));
  }

  private static Map<String, InputMark> restamped(
      TableModel model,
      Map<String, Input> inputs,
      Map<String, String> types,
      Partition partition,
      Evidence evidence) {
    Map<String, InputMark> marks = new TreeMap<>(evidence.inputs());
    model
        .inputs()
        .forEach(
            read ->
                marks.computeIfPresent(
                    read.name(),
                    (name, mark) ->
                        mark.restamped(
                            requireNonNull(inputs.get(name)).stamp(read.windowOf(partition)),
                            requireNonNull(types.get(name)))));
    return marks;
  }

  @Override
  public Optional<Window> storedExtent(String name) {
    BoundTable table = tables.get(name);
    return extents.computeIfAbsent(
        name,
        key ->
            table
                .target()
                .latest()
                .flatMap(
                    pin -> {
                      TimeColumn time =
                          TableShape.layoutOf(table.spec(), pipeline.zone(), pin.rows().schema())
                              .time();
                      return time == null
                          ? Optional.of(Window.ALL)
                          : TimeColumns.extent(pin.rows(), time);
                    }));
  }

  @Override
  public Map<Partition, Digest> stored(String name, Collection<Partition> partitions) {
    if (partitions.isEmpty()) {
      return Map.of();
    }
    StoredRows stored = tables.get(name).stored(partitions);
    return partitions.stream()
        .collect(toMap(partition -> partition, partition -> stored.of(partition).digest()));
  }

  @Override
  public Optional<Instant> firstTimestamp(String source) {
    Input input = tables.input(source);
    try {
      return extents
          .computeIfAbsent(
              source,
              key -> TimeColumns.extent(input.rows(Windows.ALL), requireNonNull(input.time())))
          .map(Window::start);
    } catch (Exception e) {
      throw Errors.find(e, BackfillException.class)
          .orElseGet(
              () ->
                  BackfillException.refused(
                      "Cannot find the first timestamp of " + source + ".",
                      Errors.describe(e, pipeline),
                      "repair the source, or set the table's first-partition.",
                      e));
    }
  }

  @Override
  public Windows matching(String name, String predicate) {
    Input input = tables.input(name);
    TimeColumn time = input.time();
    try {
      Dataset<Row> matches = input.rows(Windows.ALL).where(predicate);
      if (time == null) {
        return matches.isEmpty() ? Windows.NONE : Windows.ALL;
      }
      return Windows.covering(
          matches
              .select(expr(time.unitSql(time.resolution())).as("start"))
              .where("start IS NOT NULL")
              .distinct()
              .collectAsList()
              .stream()
              .map(
                  row ->
                      Partition.containing(
                          Instant.ofEpochSecond(row.getLong(0)), time.resolution(), time.zone()))
              .toList());
    } catch (Exception e) {
      throw BackfillException.refused(
          "Cannot apply --affected-by to " + name + ".",
          Errors.describe(e, pipeline),
          "write a SQL condition on its columns: "
              + String.join(", ", input.schema().fieldNames())
              + ".",
          e);
    }
  }
}
