package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Reason;
import dev.backfill.config.Pipeline;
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
import dev.backfill.state.StateFolders;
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
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Looks at inputs and stored rows for the planner: first at logs and file lists, and at rows only
 * where those leave doubt.
 */
public final class ChangeObserver implements Observations {
  /** Delta cleans its log after 30 days, so a stamp is renewed well before. */
  private static final Duration STAMP_LIFE = Duration.ofDays(7);

  private static final String LATE_ROWS = " got late rows";

  private final Pipeline pipeline;
  private final InputChanges.Context context;
  private final ProgressStore progress;
  private final Clock clock;

  private final Function<String, Stage> stages;
  private final BoundTables tables;
  private final Map<Entry, Entry> confirmations = new LinkedHashMap<>();
  private final Map<String, Optional<Window>> extents = new HashMap<>();
  private final Map<String, List<RowCounts>> counted = new HashMap<>();
  private final List<InputChanges> behindConfirmations = new ArrayList<>();
  private final Map<List<Object>, String> causes = new HashMap<>();

  ChangeObserver(
      Pipeline pipeline,
      ProgressStore progress,
      Clock clock,
      Listener listener,
      Function<String, Stage> stages,
      StateFolders folders,
      BoundTables tables) {
    this.pipeline = pipeline;
    this.progress = progress;
    this.clock = clock;
    this.context =
        new InputChanges.Context(tables, folders, progress::ledger, listener, this::remember);
    this.stages = stages;
    this.tables = tables;
  }

  /**
   * Each success that took reading rows to find still true, with an entry that spares the next
   * read. It keeps the keys of dimensions that those entries refer to, so it is for commands that
   * write.
   */
  public Map<Entry, Entry> confirmationsToStore() {
    behindConfirmations.forEach(InputChanges::keepKeys);
    behindConfirmations.clear();
    return confirmations;
  }

  /** Keeps the keys of the dimensions from which some rows were just computed. */
  public void keepKeys(BoundTable table, Evidence computed) {
    for (InputModel read : table.model().inputs()) {
      Optional.ofNullable(computed.inputs().get(read.name()))
          .map(InputMark::digest)
          .ifPresent(
              digest ->
                  KeyedDimension.of(tables, table, read, context.folders())
                      .ifPresent(keyed -> keyed.keep(digest)));
    }
  }

  @Override
  public Optional<String> causeOf(TableModel model, Partition partition, Reason reason) {
    return switch (reason) {
      case LOGIC_CHANGED ->
          progress
              .ledger()
              .evidence(model.name(), partition)
              .filter(evidence -> !evidence.logic().equals(model.logic()))
              .map(
                  evidence ->
                      pipeline.redact(
                          tables.get(model.name()).earlier().with(evidence.logic()).cause()));
      case INPUT_CHANGED -> Optional.ofNullable(causes.get(List.of(model.name(), partition)));
      default -> Optional.empty();
    };
  }

  @Override
  public boolean isOnlyRenamed(TableModel model, Evidence evidence) {
    return !tables.get(model.name()).formerNames(evidence).isEmpty();
  }

  @Override
  public Set<Partition> changedBy(
      List<InputModel> inputs, TableModel model, Map<Partition, Evidence> finished) {
    return changedInputs(model, compare(model, inputs), finished, true).keySet();
  }

  @Override
  public Map<Partition, Reason> changes(TableModel model, Map<Partition, Evidence> finished) {
    List<InputChanges> inputs = compare(model, model.inputs());
    behindConfirmations.addAll(inputs);
    Set<Partition> scanned = new HashSet<>();
    Map<Partition, Reason> changes = changedInputs(model, inputs, finished, false);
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
                            || inputs.stream()
                                .anyMatch(input -> needsRenewal(input, partition, evidence))
                            || target.needsRenewal(evidence.targetStamp(), partition.window())
                            || requireNonNullElse(entry.completedAt(), now)
                                .plus(STAMP_LIFE)
                                .isBefore(now))
                .ifPresent(
                    entry -> {
                      Evidence renewed =
                          evidence.restamped(
                              renewed(inputs, partition, evidence),
                              target.stamp(partition.window()));
                      if (!renewed.equals(evidence)) {
                        confirmations.put(entry, entry.confirmed(renewed, now));
                      }
                    }));
    return changes;
  }

  /**
   * The partitions on record that have only gained rows, by id and with that cause, provided that
   * logs and file lists show all the others to be unchanged. It reads no row.
   */
  public Optional<Map<String, String>> withLateRowsAlone(TableModel model, Instant now) {
    Ledger ledger = progress.ledger();
    List<InputChanges> inputs = compare(model, model.inputs());
    Input target = tables.published(tables.get(model.name()));
    Map<String, String> late = new TreeMap<>();
    for (Partition partition : ledger.known(model)) {
      Evidence evidence = ledger.evidence(model.name(), partition).orElse(null);
      if (evidence == null
          || (ledger.isExpired(model.name(), partition) && model.isPastRetention(partition, now))) {
        continue;
      }
      for (InputChanges compared : inputs) {
        InputModel read = compared.read();
        Input input = compared.input();
        InputMark mark = evidence.inputs().get(read.name());
        Window window = read.windowOf(partition);
        if (mark != null && read.isAsOf()) {
          if (tables.snapshots().differs(read.name(), partition, mark)) {
            return Optional.empty();
          }
          continue;
        }
        if (mark == null
            || compared.isRetyped(mark, window)
            || input.mayHaveLost(mark.stamp(), window)) {
          return Optional.empty();
        }
        if (input.mayHaveChanged(mark.stamp(), window)) {
          if (mark.digest() != null) {
            return Optional.empty();
          }
          late.putIfAbsent(partition.id(), read.name() + LATE_ROWS);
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
        changedInputs(model, compare(model, model.inputs()), staged, false);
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
              try (BatchInput slice = new BatchInput(input, windows, false)) {
                RowCounts counts = slice.profile(windows, unit, null).counts();
                remember(read, counts);
                return counts;
              } catch (Exception e) {
                throw new RowCounts.Unreadable(e);
              }
            });
  }

  /** A source is pinned, so its counts hold for the rest of the command. */
  private void remember(InputModel read, RowCounts counts) {
    if (read.role() == InputModel.Role.SOURCE) {
      counted.computeIfAbsent(read.name(), name -> new ArrayList<>()).add(counts);
    }
  }

  private List<InputChanges> compare(TableModel model, List<InputModel> reads) {
    return reads.stream()
        .map(read -> new InputChanges(context, tables.get(model.name()), read))
        .toList();
  }

  /** Windowed inputs come first, since a stamp may then spare a scan for a dimension's keys. */
  private Map<Partition, Reason> changedInputs(
      TableModel model,
      List<InputChanges> inputs,
      Map<Partition, Evidence> recorded,
      boolean rereads) {
    Map<Partition, Reason> changes = new HashMap<>();
    Map<Partition, Evidence> left = new HashMap<>(recorded);
    for (InputChanges input :
        inputs.stream().sorted(Comparator.comparing(one -> !one.read().isWindowed())).toList()) {
      for (Partition partition : input.among(left, rereads)) {
        InputModel read = input.read();
        InputMark mark = requireNonNull(left.remove(partition)).inputs().get(read.name());
        boolean hasOnlyGained =
            mark != null
                && read.isWindowed()
                && read.role() == InputModel.Role.SOURCE
                && read.tellsChanges()
                && !input.isRetyped(mark, read.windowOf(partition))
                && !input.input().mayHaveLost(mark.stamp(), read.windowOf(partition));
        causes.put(
            List.of(model.name(), partition),
            read.name() + (hasOnlyGained ? LATE_ROWS : " changed"));
        changes.put(partition, Reason.INPUT_CHANGED);
      }
    }
    return changes;
  }

  private static boolean needsRenewal(InputChanges input, Partition partition, Evidence evidence) {
    InputMark mark = requireNonNull(evidence.inputs().get(input.read().name()));
    return input.wasScanned(partition)
        || mark.types() == null
        || input.input().needsRenewal(mark.stamp(), input.read().windowOf(partition));
  }

  private static Map<String, InputMark> renewed(
      List<InputChanges> inputs, Partition partition, Evidence evidence) {
    Map<String, InputMark> marks = new TreeMap<>(evidence.inputs());
    inputs.forEach(
        input ->
            marks.computeIfPresent(
                input.read().name(), (name, mark) -> input.renewed(partition, mark)));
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
