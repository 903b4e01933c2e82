package dev.backfill.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Selection;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.bind.ChangeObserver;
import dev.backfill.bind.PipelineKey;
import dev.backfill.bind.SnapshotTable;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.event.Action;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.BackfillIds;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.plan.Observations;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.WaitingStage;
import dev.backfill.rows.SafeCast;
import dev.backfill.run.Completion;
import dev.backfill.source.file.FileInput;
import dev.backfill.state.StateJson;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.status.Overview;
import dev.backfill.status.StatusReader;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers {@code status}, and a {@code run} with nothing to do, without starting Spark. A command
 * that writes leaves what it found in a file. That holds while the pipeline, the state, and every
 * Delta log and list of files are the same, and then nothing can have changed.
 */
public final class QuickAnswers {
  private static final Logger LOG = LoggerFactory.getLogger(QuickAnswers.class);

  private final Pipelines.Loaded loaded;
  private final Pipeline pipeline;
  private final Map<String, String> settings;
  private final FileAccess files;
  private final RunClock clock;

  /**
   * The file's content.
   *
   * @param key see {@link PipelineKey}
   * @param states of each source and table, by name
   * @param reads what each table of the pipeline reads, and {@code checksRead} what its checks do
   */
  record LastRun(
      String key,
      long sequence,
      Map<String, String> states,
      Map<String, Set<String>> reads,
      Map<String, Set<String>> checksRead,
      Map<String, Table> tables) {}

  /** {@code late} has the cause for each partition that waits for late rows to be taken in. */
  record Table(
      Map<String, Reads> windows,
      String logic,
      @Nullable String obstacle,
      List<InputModel> inputs,
      List<String> warnings,
      Map<String, String> late) {}

  QuickAnswers(
      Pipelines.Loaded loaded, Map<String, String> settings, FileAccess files, RunClock clock) {
    this.loaded = loaded;
    this.pipeline = loaded.pipeline();
    this.settings = settings;
    this.files = files;
    this.clock = clock;
  }

  /** Readies the reading of the files, while the flags are still being parsed. */
  public static void preload() {
    StateJson.prepare(LastRun.class, BackfillRecord.class);
  }

  Optional<Overview> status(List<String> names) {
    Selection selection = StatusReader.everything(names);
    return ask(
        selection,
        (known, progress) ->
            Optional.of(
                StatusReader.overview(
                    progress.ledger(),
                    progress.stats(),
                    known.models,
                    known,
                    StatusReader.snapshots(pipeline, progress.ledger(), names),
                    selection,
                    clock.now())));
  }

  Optional<Completion> idleRun(Request request) {
    boolean isPlain =
        !request.stage()
            && !request.selection().isPartial()
            && !request.selection().full()
            && request.selection().latest().isEmpty()
            && request.acceptedChecks().isEmpty();
    return !isPlain
        ? Optional.empty()
        : ask(
            request.selection(),
            (known, progress) -> {
              Ledger ledger = progress.ledger();
              String id =
                  requireNonNullElse(
                      request.id(),
                      BackfillIds.fresh(request, clock.time().atZone(pipeline.zone())));
              Plan plan =
                  new Planner(pipeline, known.models, ledger, known, clock.now(), request, id)
                      .plan();
              boolean isIdle =
                  plan.size() == 0
                      && plan.findings().isEmpty()
                      && known.needsNoCapture(ledger)
                      && BackfillIds.unfinished(ledger, request, any -> true).isEmpty()
                      && ledger.backfill(id).filter(BackfillRecord::awaitsRun).isEmpty()
                      && (!request.selection().isScheduled()
                          || (RequestQueue.waitingFor(ledger, request).isEmpty()
                              && WaitingStage.of(ledger, known.models, clock.now()).isEmpty()
                              && Transition.finishNightsBefore(id).applyTo(ledger).isEmpty()));
              List<String> notes =
                  Stream.concat(plan.notes().stream(), known.warnings()).distinct().toList();
              return Optional.of(
                      new Completion(
                          new Result(id, Status.SUCCEEDED, plan.asResult().tables(), notes),
                          Action.RUN,
                          List.of()))
                  .filter(done -> isIdle);
            });
  }

  /**
   * Empty at the least doubt. Whatever is wrong, the command then finds it with Spark, and says so.
   */
  private <T> Optional<T> ask(
      Selection selection,
      BiFunction<Unchanged, ProgressTable.Checkpointed, Optional<T>> question) {
    try {
      LastRun last =
          files
              .readGzip(path())
              .map(bytes -> StateJson.read(new String(bytes, UTF_8), LastRun.class))
              .orElse(null);
      if (last == null
          || !last.key.equals(PipelineKey.of(pipeline, settings))
          || !last.states.entrySet().stream()
              .allMatch(one -> one.getValue().equals(stateOf(one.getKey())))) {
        return Optional.empty();
      }
      List<String> involved =
          Lineage.involved(inOrder(last.reads), inOrder(last.checksRead), selection);
      if (!involved.stream()
          .allMatch(
              name ->
                  (pipeline.snapshots().containsKey(name) ? last.states : last.tables)
                      .containsKey(name))) {
        return Optional.empty();
      }
      Unchanged known = new Unchanged(last, involved);
      return ProgressTable.checkpointed(
              files, pipeline.state(), loaded.locations(pipeline.tables().keySet()))
          .filter(progress -> progress.sequence() == last.sequence)
          .flatMap(progress -> question.apply(known, progress))
          .filter(answer -> !known.hasGuessed);
    } catch (IOException | RuntimeException e) {
      LOG.info("What the last run found does not hold, so Spark starts", e);
      return Optional.empty();
    }
  }

  /**
   * Leaves the file for later commands, if logs and file lists can show that it holds. It never
   * fails.
   */
  void keep(BoundTables bound, ChangeObserver observer, ProgressTable progress) {
    try {
      progress.saveCheckpoint(true);
      Map<String, String> states = new TreeMap<>();
      Map<String, Table> tables = new TreeMap<>();
      for (BoundTable table : bound.all()) {
        for (String name :
            Stream.concat(Stream.of(table.name()), bound.parsed().allReadsOf(table.name()).stream())
                .toList()) {
          states.computeIfAbsent(name, this::stateOf);
        }
      }
      for (SnapshotTable snapshot : bound.snapshots().all()) {
        // Only a capture shows that the snapshot has what its sources have.
        if (!snapshot.isCaptured() || !snapshot.query().analysis().functions().isEmpty()) {
          return;
        }
        states.computeIfAbsent(snapshot.spec().name(), this::stateOf);
        snapshot
            .query()
            .query()
            .reads()
            .forEach(source -> states.computeIfAbsent(source, this::stateOf));
      }
      for (BoundTable table : bound.all()) {
        Optional<Map<String, String>> late =
            isSettled(table)
                ? observer.withLateRowsAlone(table.model(), clock.now())
                : Optional.empty();
        late.ifPresent(
            ids ->
                tables.put(
                    table.name(),
                    new Table(
                        table.spec().reads(),
                        table.model().logic(),
                        table.model().obstacle(),
                        table.model().inputs(),
                        table.analysis().warnings(),
                        ids)));
      }
      // Someone may have written since these were pinned.
      boolean isCurrent =
          states.entrySet().stream()
              .allMatch(
                  one ->
                      !one.getValue().isEmpty()
                          && bound
                              .snapshots()
                              .find(one.getKey())
                              .map(SnapshotTable::snapshotId)
                              .or(() -> bound.input(one.getKey()).pin())
                              .filter(
                                  pin ->
                                      one.getValue().equals(pin)
                                          || one.getValue().startsWith(pin + " "))
                              .isPresent());
      if (isCurrent
          && tables.size() == bound.all().size()
          && bound.unbound().isEmpty()
          && bound.parsed().isWhole()
          && bound.newAliases().isEmpty()) {
        LastRun last =
            new LastRun(
                PipelineKey.of(pipeline, settings),
                progress.sequence(),
                states,
                bound.parsed().reads(),
                bound.parsed().checksRead(),
                tables);
        files.writeGzip(path(), StateJson.write(last).getBytes(UTF_8));
      }
    } catch (Exception e) {
      LOG.info("Cannot keep what this run found, so the next command starts Spark", e);
    }
  }

  /**
   * Whether binding it again would find the same. A class or a catalog's function can change
   * unseen.
   */
  private boolean isSettled(BoundTable table) {
    TableSpec spec = table.spec();
    Stream<String> quotes =
        Stream.concat(
            Stream.ofNullable(table.model().obstacle()), table.analysis().warnings().stream());
    return pipeline.environment() == null
        && Stream.concat(Stream.of(spec.logic()), spec.checks().sql().values().stream())
            .allMatch(logic -> logic.className() == null)
        && table.analysis().functions().isEmpty()
        && quotes.allMatch(text -> pipeline.redact(text).equals(text))
        && table
            .target()
            .latest()
            .map(stored -> stored.rows().schema())
            .filter(
                stored ->
                    SafeCast.isSame(stored, table.layout().schema())
                        && TableShape.of(
                                    spec, pipeline.zone(), table.analysis().schema(), stored, true)
                                .rebuildCause()
                            == null)
            .isPresent();
  }

  /** Empty for one by name or in a database, which only Spark can reach. */
  private String stateOf(String name) {
    SourceSpec source = pipeline.sources().get(name);
    String folder =
        (source != null
                ? source.location()
                : requireNonNull(
                        pipeline.tables().getOrDefault(name, pipeline.snapshots().get(name)))
                    .location())
            .path();
    return folder == null
        ? ""
        : source == null || source.format().equals("delta")
            ? Formats.stateOf(files, folder)
            : FileInput.pinOf(source, files).orElse("");
  }

  /** The key does not tell the order of the file's tables. */
  private Map<String, Set<String>> inOrder(Map<String, Set<String>> byTable) {
    Map<String, Set<String>> ordered = new LinkedHashMap<>();
    pipeline
        .stored()
        .forEach(spec -> ordered.put(spec.name(), byTable.getOrDefault(spec.name(), Set.of())));
    return ordered;
  }

  private String path() {
    return pipeline.state() + "/last-run.json.gz";
  }

  /** Nothing has changed. An answer that would take rows is a guess, which voids the result. */
  private final class Unchanged implements Observations {
    private final LastRun last;
    private final List<TableModel> models = new ArrayList<>();
    private final List<String> snapshots;
    private boolean hasGuessed;

    Unchanged(LastRun last, List<String> involved) {
      this.last = last;
      this.snapshots = involved.stream().filter(pipeline.snapshots()::containsKey).toList();
      for (String name : involved.stream().filter(pipeline.tables()::containsKey).toList()) {
        Table table = table(name);
        models.add(
            new TableModel(
                requireNonNull(pipeline.tables().get(name)).withReads(table.windows),
                pipeline.zone(),
                table.logic,
                table.obstacle,
                table.inputs));
      }
    }

    /**
     * The sources are as last captured, so a capture matters only to a partition that has ended
     * since.
     */
    boolean needsNoCapture(Ledger ledger) {
      return snapshots.stream()
          .allMatch(
              snapshot ->
                  models.stream()
                      .allMatch(
                          table ->
                              ledger
                                      .captures(snapshot)
                                      .ceilingKey(
                                          table.partitionAt(clock.now()).start().toInstant())
                                  != null));
    }

    Stream<String> warnings() {
      return models.stream().flatMap(model -> table(model.name()).warnings.stream());
    }

    private Table table(String name) {
      return requireNonNull(last.tables.get(name));
    }

    @Override
    public Map<Partition, Reason> changes(TableModel table, Map<Partition, Evidence> finished) {
      Map<String, String> late = table(table.name()).late;
      return finished.keySet().stream()
          .filter(partition -> !late.isEmpty() && late.containsKey(partition.id()))
          .collect(toMap(partition -> partition, partition -> Reason.INPUT_CHANGED));
    }

    @Override
    public Optional<String> causeOf(TableModel table, Partition partition, Reason reason) {
      return reason == Reason.LOGIC_CHANGED
          ? guess(Optional.empty())
          : Optional.ofNullable(table(table.name()).late.get(partition.id()));
    }

    @Override
    public boolean mayHaveLost(InputModel input, InputMark mark, Window window) {
      return false;
    }

    @Override
    public Set<Partition> changedBy(
        List<InputModel> inputs, TableModel table, Map<Partition, Evidence> finished) {
      return guess(Set.of());
    }

    @Override
    public Map<Partition, Reason> changesSinceStaging(
        TableModel table, Map<Partition, Evidence> staged, String backfillId) {
      return guess(Map.of());
    }

    @Override
    public Optional<Window> storedExtent(String table) {
      return guess(Optional.empty());
    }

    @Override
    public Map<Partition, Digest> stored(String table, Collection<Partition> partitions) {
      return partitions.isEmpty() ? Map.of() : guess(Map.of());
    }

    @Override
    public RowCounts count(InputModel input, Windows windows, Grain unit) {
      return guess(new RowCounts(windows, unit, new TreeMap<>()));
    }

    @Override
    public Optional<Instant> firstTimestamp(String source) {
      return guess(Optional.empty());
    }

    @Override
    public Windows matching(String input, String predicate) {
      return guess(Windows.NONE);
    }

    private <T> T guess(T answer) {
      hasGuessed = true;
      return answer;
    }
  }
}
