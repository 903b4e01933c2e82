package dev.backfill.compute;

import static java.util.Objects.requireNonNull;

import dev.backfill.bind.BoundTables;
import dev.backfill.bind.SnapshotTable;
import dev.backfill.bind.Snapshots;
import dev.backfill.ledger.InputMark;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.TableModel;
import dev.backfill.query.Labels;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.InputDigests;
import dev.backfill.source.InputTypes;
import dev.backfill.source.PlainInput;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * What some partitions of a table read: the inputs' rows, and the marks that will tell whether they
 * have changed.
 */
final class InputReadings implements AutoCloseable {
  private static final int MANY_QUERIES = 8;

  private final BoundTables tables;
  private final TableModel table;
  private final List<Partition> partitions;
  private final boolean asPlainFiles;
  private final Map<String, Input> inputs = new ConcurrentHashMap<>();
  private final Map<String, BatchInput> slices = new ConcurrentHashMap<>();
  private final Map<String, String> types = new ConcurrentHashMap<>();
  private final Map<String, InputDigests> profiles = new HashMap<>();
  private final Map<String, Snapshots.Seen> captures = new ConcurrentHashMap<>();

  InputReadings(BoundTables tables, TableModel table, List<Partition> partitions) {
    this(tables, table, partitions, false);
  }

  /** With {@code asPlainFiles}, a table's files are read as Parquet wherever that is exact. */
  InputReadings(
      BoundTables tables, TableModel table, List<Partition> partitions, boolean asPlainFiles) {
    this.asPlainFiles =
        asPlainFiles || (table.obstacle() != null && partitions.size() >= MANY_QUERIES);
    this.tables = tables;
    this.table = table;
    this.partitions = partitions;
  }

  /**
   * The inputs as a query for some of the partitions sees them. It must be labelled if they see
   * different captures.
   */
  Map<String, Dataset<Row>> cut(List<InputModel> models, List<Partition> some) {
    Map<String, Dataset<Row>> frames = new HashMap<>();
    models.forEach(
        model ->
            frames.put(
                model.name(),
                model.isAsOf() ? seen(model).rows(some) : slice(model).cut(model.windowsOf(some))));
    return frames;
  }

  /** From now on, the table's own partitions are seen with these rows in them. */
  void layOverOwn(InputModel own, Windows windows, Dataset<Row> rows) {
    Input stored = input(own);
    Optional.ofNullable(slices.remove(own.name())).ifPresent(BatchInput::close);
    inputs.put(
        own.name(),
        new PlainInput(
            tables.get(own.name()).layout().overlay(stored.rows(Windows.ALL), windows, rows),
            stored.time(),
            "new rows over " + stored.version()));
  }

  /** An input's rows in some windows, which lie within those of the batch. */
  Dataset<Row> cut(InputModel model, Windows windows) {
    return slice(model).cut(windows);
  }

  /** Whether all the partitions see the same rows of each snapshot. */
  boolean seeSameCaptures() {
    return table.inputs().stream()
        .filter(InputModel::isAsOf)
        .allMatch(model -> seen(model).isSameFor(partitions));
  }

  /** Whether a capture to come is going to change what the partition sees. */
  boolean awaitsCapture(Partition partition) {
    return table.inputs().stream()
        .filter(InputModel::isAsOf)
        .anyMatch(model -> seen(model).captures().isAwaitedBy(partition));
  }

  private Snapshots.Seen seen(InputModel model) {
    requireUsable(model);
    return captures.computeIfAbsent(
        model.name(), name -> tables.snapshots().seenBy(table.name(), partitions, name));
  }

  private void requireUsable(InputModel model) {
    tables.snapshots().find(model.name()).ifPresent(SnapshotTable::requireUsable);
  }

  /** A capture's digest is on record, so a snapshot need not be read for its mark. */
  private List<InputModel> toProfile() {
    return table.inputs().stream().filter(model -> !model.isAsOf()).toList();
  }

  /** The inputs as a labelled query for all the partitions sees them. */
  Map<String, Dataset<Row>> labelled(Labels labels) {
    Map<String, Dataset<Row>> frames = cut(table.inputs(), partitions);
    for (InputModel model : table.inputs()) {
      if (model.isWindowed() && !model.readsAll()) {
        TimeColumn time = timeOf(model);
        frames.computeIfPresent(
            model.name(), (name, rows) -> labels.pair(rows, time, model::windowOf));
      }
    }
    return frames;
  }

  /**
   * Counts and digests the inputs, except one whose presence the query's own result will show.
   *
   * @param needsInputRows the query gives no rows for a partition without windowed rows
   */
  void profile(boolean needsInputRows) {
    toProfile().stream()
        .filter(model -> !(needsInputRows && showsInResult(model)))
        .forEach(model -> profiles.put(model.name(), profileOf(model, partitions)));
  }

  /**
   * Counts the input that {@link #profile} left out, where an empty result does not tell whether it
   * has rows. So is the first partition with rows, in which the source's history may start.
   */
  void profileRest(List<Partition> withEmptyResult) {
    Set<Partition> counted = new HashSet<>(withEmptyResult);
    partitions.stream()
        .filter(partition -> !counted.contains(partition))
        .findFirst()
        .ifPresent(counted::add);
    for (InputModel model : toProfile()) {
      profiles.computeIfAbsent(
          model.name(),
          name ->
              profileOf(model, List.copyOf(counted))
                  .alsoPresentAt(
                      partitions.stream()
                          .filter(partition -> !counted.contains(partition))
                          .map(partition -> partition.start().toInstant())
                          .toList()));
    }
  }

  /**
   * A partition with rows in its result had rows in its only windowed input, which spares a scan.
   */
  private boolean showsInResult(InputModel model) {
    return !needsDigest(model)
        && !model.isWidenedFor(table.grain())
        && !model.seesSkippedTimes()
        && Grain.DAY.compareTo(table.grain()) >= 0
        && table.inputs().stream().filter(InputModel::isWindowed).count() == 1;
  }

  /** Only a source that is laid out by time tells from its stamp alone which partitions changed. */
  private boolean needsDigest(InputModel model) {
    Input input = input(model);
    if (model.readsAll() && model.role() == InputModel.Role.SOURCE) {
      // Any change concerns every partition, so a second reading of all its rows would seldom pay.
      return input.isCostly() || input.stamp(Window.ALL).isEmpty();
    }
    return model.role() != InputModel.Role.SOURCE
        || !model.isWindowed()
        || model.isUnbounded()
        || input.isCostly()
        || !input.isLaidOutByTime();
  }

  private InputDigests profileOf(InputModel model, List<Partition> some) {
    return slice(model)
        .profile(
            model.windowsOf(some),
            RowCounts.unitFor(model, table.grain()),
            needsDigest(model) ? input(model).schemaOf(columnsRead(model)) : null);
  }

  private @Nullable List<String> columnsRead(InputModel model) {
    return tables.get(table.name()).columnsRead(model.name(), input(model));
  }

  Map<String, InputMark> marks(Partition partition) {
    Map<String, InputMark> marks = new TreeMap<>();
    table.inputs().stream()
        .filter(InputModel::isAsOf)
        .forEach(model -> marks.put(model.name(), seen(model).mark(partition)));
    for (InputModel model : toProfile()) {
      InputDigests profile = requireNonNull(profiles.get(model.name()));
      Window window = model.windowOf(partition);
      Input input = input(model);
      marks.put(
          model.name(),
          new InputMark(
              input.stamp(window),
              input.version(),
              needsDigest(model) ? profile.digest(window) : null,
              InputMark.runsOf(daysToRemember(model, partition)),
              types.computeIfAbsent(
                  model.name(), name -> new InputTypes(input, columnsRead(model)).signature()),
              profile.counts().oldestIn(window).filter(oldest -> input.time() != null).orElse(null),
              null,
              columnsRead(model)));
    }
    return marks;
  }

  /**
   * The days that had rows. Of an unbounded window, only the partition's own and the very first.
   */
  private List<LocalDate> daysToRemember(InputModel model, Partition partition) {
    if (input(model).time() == null) {
      return List.of();
    }
    Window window = model.windowOf(partition);
    InputDigests profile = requireNonNull(profiles.get(model.name()));
    return Stream.concat(
            profile.unitsIn(window).stream().limit(1),
            profile.unitsIn(model.nearWindowOf(partition)).stream())
        .map(unit -> unit.atZone(table.zone()).toLocalDate())
        .distinct()
        .sorted()
        .toList();
  }

  /** Answers from the rows that were counted here, and asks for the others. */
  RowCounts.Counter counter(RowCounts.Counter others) {
    return (input, windows, unit) ->
        Optional.ofNullable(profiles.get(input.name()))
            .map(InputDigests::counts)
            .filter(counts -> counts.covers(windows, unit))
            .orElseGet(() -> others.count(input, windows, unit));
  }

  TimeColumn timeOf(InputModel model) {
    return requireNonNull(input(model).time());
  }

  Map<String, Long> rowsWithoutTime() {
    Map<String, Long> counts = new TreeMap<>();
    table.inputs().stream()
        .filter(model -> model.isWindowed() && !model.readsAll())
        .forEach(
            model ->
                counts.put(
                    model.name(), requireNonNull(profiles.get(model.name())).rowsWithoutTime()));
    return counts;
  }

  private Input input(InputModel model) {
    requireUsable(model);
    return inputs.computeIfAbsent(model.name(), name -> tables.input(model));
  }

  private BatchInput slice(InputModel model) {
    return slices.computeIfAbsent(
        model.name(),
        name -> new BatchInput(input(model), model.windowsOf(partitions), asPlainFiles));
  }

  @Override
  public void close() {
    slices.values().forEach(BatchInput::close);
  }
}
