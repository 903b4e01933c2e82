package dev.backfill.run;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Evaluation;
import dev.backfill.api.Impact;
import dev.backfill.api.Pace;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.event.Action;
import dev.backfill.event.Listener;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Lifecycle;
import dev.backfill.ledger.Targets;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Captures;
import dev.backfill.plan.Expiry;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Merged;
import dev.backfill.plan.Observations;
import dev.backfill.plan.Plan;
import dev.backfill.plan.Planner;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.Staleness;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.plan.WaitingStage;
import dev.backfill.run.commit.Capture;
import dev.backfill.run.commit.Delivery;
import dev.backfill.run.commit.Sink;
import dev.backfill.run.undo.Undo;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.status.Overview;
import dev.backfill.status.StatusReader;
import dev.backfill.testing.MemoryProgress;
import dev.backfill.testing.Models;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The product's planner, guards, runner, publish and undo, over tables in memory. Only what takes
 * Spark is replaced: reading, counting and computing rows.
 */
final class MemoryProject implements Project {
  private static final Map<String, Pipeline> PIPELINES = new ConcurrentHashMap<>();

  private final ProgressStore progress = new MemoryProgress();
  private final Map<String, NavigableMap<Instant, Day>> sources =
      Map.of("orders", new TreeMap<>(), "payments", new TreeMap<>());
  private final Map<String, MemoryTable> tables = new HashMap<>();
  private final Map<List<String>, MemoryTable> stages = new HashMap<>();
  private Map<String, Integer> versions;
  private Pipeline pipeline;
  private Instant now;
  private long rate;
  private long region;

  /** A source's rows of one day. */
  private record Day(List<Sale> sales, long sum, Digest digest, InputMark.Oldest oldest) {
    static Day of(List<Sale> sales) {
      return new Day(
          sales,
          sales.stream().mapToLong(Sale::amount).sum(),
          new Digest(
              sales.size(),
              sales.stream()
                  .mapToLong(sale -> new SplittableRandom(sale.hashCode()).nextLong())
                  .sum()),
          new InputMark.Oldest(
              sales.stream().map(Sale::at).min(Comparator.naturalOrder()).orElseThrow(),
              sales.size()));
    }
  }

  @Override
  public void configure(Map<String, Integer> newVersions, String settings) {
    versions = Map.copyOf(newVersions);
    pipeline =
        PIPELINES.computeIfAbsent(
            settings,
            key -> Models.pipeline(Project.file(versions, name -> "path = " + name, settings)));
  }

  @Override
  public void setTime(Instant time) {
    now = time;
  }

  @Override
  public void add(String source, List<Sale> sales) {
    sales.stream()
        .collect(Collectors.groupingBy(sale -> sale.at().truncatedTo(ChronoUnit.DAYS)))
        .forEach(
            (day, some) ->
                sources
                    .get(source)
                    .merge(
                        day,
                        Day.of(some),
                        (old, more) ->
                            Day.of(Stream.concat(old.sales.stream(), some.stream()).toList())));
  }

  @Override
  public void deleteBefore(String source, Instant time) {
    NavigableMap<Instant, Day> old = sources.get(source).headMap(time, false);
    List<Sale> kept =
        old.values().stream()
            .flatMap(day -> day.sales.stream())
            .filter(sale -> !sale.at().isBefore(time))
            .toList();
    old.clear();
    add(source, kept);
  }

  @Override
  public void setRate(long newRate) {
    rate = newRate;
  }

  @Override
  public void setRegion(long newRegion) {
    region = newRegion;
  }

  @Override
  public List<Version> customers() {
    return MemorySnapshot.versions(table("customers").of(0));
  }

  private MemoryTable table(String name) {
    return tables.computeIfAbsent(name, key -> new MemoryTable(name, false));
  }

  private Launcher launcher(Listener listener) {
    return new Launcher(
        progress,
        Clock.fixed(now, ZoneOffset.UTC),
        listener,
        () -> false,
        error -> {
          throw new AssertionError(error);
        },
        (result, header) -> result);
  }

  private Pacer pacer(Pace pace) {
    return new Pacer(Clock.fixed(now, ZoneOffset.UTC), Listener.SILENT, pace);
  }

  private Act act(Act.Kind kind) {
    return new Act(kind, "tester", now, null, null);
  }

  @Override
  public Result run(Request request, Listener listener) {
    boolean isNight = request.selection().isScheduled();
    Result result =
        launch(
            Lifecycle.Command.RUN,
            request,
            isNight ? BackfillRecord.Kind.SCHEDULED : BackfillRecord.Kind.MANUAL,
            Planner::plan,
            listener);
    if (isNight) {
      progress.apply(Transition.finishNightsBefore(request.id()));
      Result waiting = restate(listener);
      return waiting == null || waiting.status() == Status.STAGED
          ? result
          : Merged.of(result, new Result(result.id(), waiting.status(), List.of(), List.of()));
    }
    return result;
  }

  private Result restate(Listener listener) {
    List<TableModel> models = new Bound(versions, null).models();
    WaitingStage stage = WaitingStage.of(ledger(), models, now).orElse(null);
    if (stage == null) {
      return null;
    }
    Result staged =
        launch(
            Lifecycle.Command.RUN,
            stage.request(),
            BackfillRecord.Kind.RESTATEMENT,
            planner -> planner.planWaiting(stage),
            listener);
    if (stage.changes(ledger(), models, now).isEmpty() && stage.mayBeDropped(ledger())) {
      cancel(stage.id());
    }
    return staged;
  }

  @Override
  public Result resume(String id, Listener listener) {
    BackfillRecord header = ledger().require(id);
    return header.undoes() != null
        ? undo(header.undoes(), header.request().force(), listener)
        : launch(
            Lifecycle.Command.RESUME,
            header.request(),
            header.kind(),
            planner -> planner.planRecorded(header.scope()),
            listener);
  }

  private Result launch(
      Lifecycle.Command command,
      Request request,
      BackfillRecord.Kind kind,
      Function<Planner, Plan> planning,
      Listener listener) {
    List<String> named = request.selection().tables();
    boolean captures =
        versions.containsKey(REGIONAL)
            && kind != BackfillRecord.Kind.RESTATEMENT
            && (named.isEmpty() || named.contains(REGIONAL));
    Bound bound =
        new Bound(
            versions,
            request.stage() ? request.id() : null,
            captures,
            !request.selection().latest().isEmpty(),
            Map.of());
    Plan plan =
        planning.apply(
            new Planner(pipeline, bound.models(), ledger(), bound, now, request, request.id()));
    BackfillRecord earlier = ledger().backfill(plan.id()).orElse(null);
    plan.requireAllowed(request);
    if (captures) {
      new Capture<>(progress, Clock.fixed(now, ZoneOffset.UTC), listener, bound.customers).run();
    }
    if (plan.size() == 0 && earlier == null) {
      return launcher(listener).idle(Action.of(request), plan, Map.of(), false).result();
    }

    Map<String, List<Window>> scope = new LinkedHashMap<>();
    Map<String, BackfillRecord.TableLogic> logic = new LinkedHashMap<>();
    for (TablePlan table : plan.tables()) {
      TableModel model = TableModel.named(bound.models(), table.table());
      List<String> upstream =
          model.inputs().stream()
              .filter(input -> input.role() == InputModel.Role.UPSTREAM)
              .map(InputModel::name)
              .toList();
      scope.put(model.name(), Windows.covering(table.selected()).list());
      logic.put(
          model.name(),
          new BackfillRecord.TableLogic(
              model.logic(), "", model.grain(), Evaluation.SPAN, upstream, List.of(), null, null));
    }
    Act act = act(earlier == null ? kind.firstAct(request) : Act.Kind.RESUME);
    BackfillRecord draft =
        BackfillRecord.draft(plan.id(), kind, act, request, scope, logic, null, Targets.UNKNOWN);
    return launcher(listener)
        .launch(
            new Launcher.Launch(
                Action.of(request),
                plan,
                Transition.run(command, earlier, draft, act),
                null,
                Map.of()),
            attempt ->
                new PlanRunner(pipeline, progress, now, bound)
                    .run(plan, request, attempt, pacer(request.pace())))
        .result();
  }

  @Override
  public void approve(String id, String user) {
    progress.apply(
        Transition.approve(pipeline, id, new Act(Act.Kind.APPROVE, user, now, null, null), null));
  }

  @Override
  public Result publish(String id, Listener listener) {
    return new Publish(pipeline, progress, launcher(listener), now, ledger().require(id))
        .run(
            () -> new Bound(versions, id, false, false, stagedRegions(id)),
            act(Act.Kind.PUBLISH),
            pacer(Pace.DEFAULT),
            false)
        .result();
  }

  private Map<Partition, Evidence> stagedRegions(String id) {
    Map<Partition, Evidence> staged = new HashMap<>();
    if (versions.containsKey(REGIONAL)) {
      ledger()
          .unpublished(TableModel.bare(pipeline.tables().get(REGIONAL), ZoneOffset.UTC), id)
          .forEach((partition, entry) -> staged.put(partition, entry.requireEvidence()));
    }
    return staged;
  }

  @Override
  public Result undo(String id, boolean force, Listener listener) {
    BackfillRecord original = ledger().require(id);
    MemoryUndoTables saved =
        new MemoryUndoTables(
            id,
            pipeline,
            this::table,
            (table, logic, pinned) -> {
              Map<String, Integer> older = new HashMap<>(versions);
              older.put(table, Integer.valueOf(logic));
              return new Bound(older, null, false, false, pinned.getOrDefault(REGIONAL, Map.of()));
            });
    Request request =
        new Request(
            original.request().selection(),
            Pace.DEFAULT,
            null,
            null,
            force,
            false,
            false,
            List.of());
    return new Undo<>(pipeline, progress, launcher(listener), now, pacer(Pace.DEFAULT), saved)
        .run(original, request, act(Act.Kind.UNDO), false)
        .result();
  }

  @Override
  public void cancel(String id) {
    progress.apply(
        Transition.cancel(
            id,
            act(Act.Kind.CANCEL),
            tables.values().stream().anyMatch(table -> !table.backups(id).isEmpty())));
  }

  @Override
  public Map<Integer, List<Long>> rows(String table) {
    Map<Integer, List<Long>> rows = new HashMap<>(table(table).rows);
    rows.values().removeIf(List::isEmpty);
    return rows;
  }

  @Override
  public List<Overview.Coverage> status() {
    Bound bound = new Bound(versions, null);
    Staleness staleness = new Staleness(ledger(), bound, bound.models(), now, false);
    return bound.models().stream()
        .map(table -> StatusReader.coverage(ledger(), staleness, table, now))
        .toList();
  }

  @Override
  public Ledger ledger() {
    return progress.ledger();
  }

  /** The tables under some versions of their queries, with a stage's rows over their own. */
  private final class Bound implements RunTables.Staged, Observations {
    private final List<TableModel> models;
    private final String stageId;

    private final MemorySnapshot customers;
    private final boolean latest;
    private final Map<Partition, Evidence> pinned;
    private final Map<Integer, List<Long>> inBatch = new HashMap<>();

    Bound(Map<String, Integer> logic, String stageId) {
      this(logic, stageId, false, false, Map.of());
    }

    Bound(
        Map<String, Integer> logic,
        String stageId,
        boolean captures,
        boolean latest,
        Map<Partition, Evidence> pinned) {
      this.customers = new MemorySnapshot(table("customers"), progress, region, now, captures);
      this.latest = latest;
      this.pinned = pinned;
      this.stageId = stageId;
      this.models =
          pipeline.tables().values().stream()
              .map(
                  spec ->
                      new TableModel(
                          spec,
                          ZoneOffset.UTC,
                          logic.get(spec.name()).toString(),
                          null,
                          inputsOf(spec)))
              .toList();
    }

    private List<InputModel> inputsOf(TableSpec spec) {
      List<String> names =
          switch (spec.name()) {
            case "daily" -> List.of("orders", "rates");
            case "weekly" -> List.of("daily");
            case "trailing" -> List.of("orders");
            case "running" -> List.of("daily", "running");
            case "factor" -> List.of("rates");
            case "booked" -> List.of("factor", "payments");
            case REGIONAL -> List.of("customers", "payments");
            default -> List.of("payments");
          };
      return names.stream()
          .map(
              name -> {
                SourceSpec source = pipeline.sources().get(name);
                return name.equals("customers")
                    ? InputModel.ofSnapshot(name, Reads.OWN_WINDOW)
                    : new InputModel(
                        name,
                        source != null
                            ? InputModel.Role.SOURCE
                            : name.equals(spec.name())
                                ? InputModel.Role.SELF
                                : InputModel.Role.UPSTREAM,
                        spec.isWhole() || name.matches("rates|factor")
                            ? null
                            : source != null ? Grain.HOUR : Grain.DAY,
                        spec.reads().getOrDefault(name, Reads.OWN_WINDOW),
                        true,
                        source == null ? null : source.retention());
              })
          .toList();
    }

    private MemoryTable stage(String table) {
      return stages.computeIfAbsent(List.of(stageId, table), key -> new MemoryTable(table, true));
    }

    private Partition partitionOf(String table, int day) {
      return TableModel.named(models, table).partitionAt(Project.startOf(day));
    }

    private List<Long> visible(String table, int day) {
      if (table.equals("running") && inBatch.containsKey(day)) {
        return inBatch.get(day);
      }
      Optional<Entry> staged =
          stageId == null
              ? Optional.empty()
              : ledger().staged(table, partitionOf(table, day), stageId);
      return staged
              .filter(
                  entry ->
                      entry
                          .requireEvidence()
                          .logic()
                          .equals(TableModel.named(models, table).logic()))
              .filter(
                  entry ->
                      ledger()
                          .unpublished(TableModel.named(models, table), stageId)
                          .containsKey(partitionOf(table, day)))
              .isPresent()
          ? stage(table).of(day)
          : table(table).of(day);
    }

    /** An input's rows in a window, by day. */
    private NavigableMap<Instant, Day> read(String input, Window window) {
      if (sources.containsKey(input)) {
        return sources.get(input).subMap(window.start(), true, window.end(), false);
      }
      NavigableMap<Instant, Day> days = new TreeMap<>();
      BiConsumer<Instant, List<Long>> add =
          (start, row) -> {
            if (!row.isEmpty()) {
              days.put(
                  start,
                  new Day(
                      List.of(),
                      0,
                      new Digest(1, MemoryTable.summaryOf(row).digest().hash()),
                      new InputMark.Oldest(start, 1)));
            }
          };
      if (input.equals("customers")) {
        add.accept(Instant.EPOCH, List.of(region));
      } else if (input.matches("rates|factor")) {
        add.accept(Instant.EPOCH, input.equals("rates") ? List.of(rate) : visible(input, 0));
      } else {
        for (long day = Math.max(1, dayAt(window.start()));
            day < Math.min(dayAt(now) + 1, dayAt(window.end()));
            day++) {
          add.accept(Project.startOf((int) day), visible(input, (int) day));
        }
      }
      return days;
    }

    private long dayAt(Instant time) {
      return Duration.between(Project.startOf(0), time).toDays();
    }

    private Digest digestOf(InputModel input, Window window) {
      Digest sum = Digest.EMPTY;
      for (Day day : read(input.name(), window).values()) {
        sum = sum.plus(day.digest);
      }
      return sum;
    }

    /** What a partition sees of the snapshot, given the evidence that it carries on. */
    private InputMark seen(Partition partition, Evidence basis) {
      Captures captures = customers.captures();
      Instant pin =
          latest
              ? captures.digests().lastKey()
              : basis == null ? null : basis.pins().get("customers");
      return new InputMark(
          "", "", captures.rowsAt(captures.seenBy(partition, pin)), List.of(), "", null, pin, null);
    }

    private InputMark seen(Partition partition) {
      return seen(
          partition,
          pinned.getOrDefault(partition, ledger().evidence(REGIONAL, partition).orElse(null)));
    }

    private InputMark markOf(InputModel input, Partition partition) {
      if (input.isSnapshot()) {
        return seen(partition);
      }
      NavigableMap<Instant, Day> days = read(input.name(), input.windowOf(partition));
      boolean isTimed = !input.name().matches("rates|factor") && !days.isEmpty();
      List<LocalDate> remembered =
          days.keySet().stream()
              .filter(
                  day ->
                      isTimed
                          && (day.equals(days.firstKey())
                              || input.nearWindowOf(partition).contains(day)))
              .map(day -> LocalDate.ofInstant(day, ZoneOffset.UTC))
              .toList();
      return new InputMark(
          "",
          "",
          digestOf(input, input.windowOf(partition)),
          InputMark.runsOf(remembered),
          "",
          isTimed ? days.firstEntry().getValue().oldest : null,
          null,
          null);
    }

    @Override
    public void compute(
        String name, List<Partition> partitions, Request request, Consumer<Computed<?>> use) {
      TableModel table = TableModel.named(models, name);
      Sink.Held<?> held = table(name).read(partitions);
      Optional<String> part = request.selection().partOf(name);
      Map<Integer, List<Long>> rows = new HashMap<>();
      Map<Partition, Evidence> sound = new TreeMap<>();
      Map<Partition, Computed.Failure> failures = new TreeMap<>();
      Set<Partition> replacing = new HashSet<>();
      for (Partition partition : partitions) {
        int day = MemoryTable.dayOf(partition);
        List<Long> whole =
            Project.rowOf(
                name,
                day,
                Long.parseLong(table.logic()),
                name.equals(REGIONAL) ? seen(partition).digest().hash() : rate,
                (source, window) ->
                    read(source, window).values().stream().map(Day::sum).reduce(Long::sum),
                this::visible);
        List<Long> old = table(name).of(day);
        // The partial backfills of this model are all --columns version.
        List<Long> row =
            part.isPresent() && !old.isEmpty() && !whole.isEmpty()
                ? List.of(old.get(0), old.get(1), whole.get(2))
                : whole;
        rows.put(day, row);
        if (table.readsItself()) {
          inBatch.put(day, row);
        }
        if (!old.isEmpty() && !old.equals(whole)) {
          replacing.add(partition);
        }
        Map<String, InputMark> marks = new TreeMap<>();
        table.inputs().forEach(input -> marks.put(input.name(), markOf(input, partition)));
        if (part.isPresent() && old.isEmpty() != whole.isEmpty()) {
          failures.put(partition, new Computed.Failure(Status.FAILED, "Its keys differ.", null));
        } else if (name.equals("daily") && !row.isEmpty() && row.get(0) < 0) {
          failures.put(
              partition, new Computed.Failure(Status.CHECK_FAILED, "Check sound failed.", null));
        }
        Reason rest =
            ledger()
                    .evidence(name, partition)
                    .filter(last -> last.logic().equals(table.logic()))
                    .isPresent()
                ? Reason.INPUT_CHANGED
                : Reason.LOGIC_CHANGED;
        sound.put(
            partition,
            new Evidence(
                table.logic(),
                marks,
                now,
                table.isOpen(partition, now)
                    || (name.equals(REGIONAL) && customers.captures().isAwaitedBy(partition)),
                held.snapshotId(),
                MemoryTable.summaryOf(row).digest(),
                held.of(partition).digest(),
                Impact.NONE,
                row.equals(whole) ? null : new Evidence.Remainder(part.orElseThrow(), rest)));
      }
      Map<Partition, String> expired = new TreeMap<>();
      new Expiry(
              ledger(),
              this,
              models,
              now,
              this,
              (upstream, partition) ->
                  stageId != null
                      && ledger().staged(upstream, partition, stageId).isPresent()
                      && stage(upstream).of(MemoryTable.dayOf(partition)).isEmpty())
          .inBatch(table, partitions, replacing, request.allowEmpty())
          .forEach(
              (partition, loss) -> {
                failures.remove(partition);
                if (loss.isExpiry()) {
                  expired.put(partition, loss.cause());
                } else {
                  failures.put(
                      partition, new Computed.Failure(Status.FAILED, loss.message(), null));
                }
              });
      sound
          .keySet()
          .removeIf(partition -> failures.containsKey(partition) || expired.containsKey(partition));
      inBatch.clear();
      if (table.readsItself()) {
        Stream.concat(failures.keySet().stream(), expired.keySet().stream())
            .min(Comparator.naturalOrder())
            .ifPresent(
                first ->
                    Stream.of(sound, failures, expired)
                        .forEach(
                            found -> found.keySet().removeIf(one -> one.compareTo(first) > 0)));
      }
      use.accept(
          new Computed<>(
              sound,
              failures,
              expired,
              some -> rows,
              request.stage() ? stage(name) : table(name),
              tally -> {}));
    }

    @Override
    public void publish(String table, Map<Partition, Evidence> staged, Attempt attempt) {
      Map<Integer, List<Long>> rows = new HashMap<>();
      staged.keySet().stream()
          .map(MemoryTable::dayOf)
          .forEach(day -> rows.put(day, stage(table).of(day)));
      attempt.move(table(table), new Delivery<>(table, rows, staged));
    }

    @Override
    public void requireChecksPass(BackfillRecord stage) {}

    @Override
    public List<TableModel> models() {
      return models;
    }

    @Override
    public Observations observed() {
      return this;
    }

    @Override
    public List<InputModel> checkInputs(String table) {
      return List.of();
    }

    @Override
    public BatchSizer sizer(String table, Pace pace, List<Partition> work) {
      return new BatchSizer(
          pace.batchSize() > 0 ? pace.batchSize() : work.size(),
          true,
          work.size(),
          OptionalLong.empty(),
          1);
    }

    @Override
    public Map<Partition, Reason> changes(TableModel table, Map<Partition, Evidence> finished) {
      Map<Partition, Reason> changes = new HashMap<>();
      changedBy(table.inputs(), table, finished)
          .forEach(partition -> changes.put(partition, Reason.INPUT_CHANGED));
      stored(table.name(), finished.keySet())
          .forEach(
              (partition, rows) -> {
                if (!rows.matches(finished.get(partition).digest())) {
                  changes.putIfAbsent(partition, Reason.TARGET_CHANGED);
                }
              });
      return changes;
    }

    @Override
    public Set<Partition> changedBy(
        List<InputModel> inputs, TableModel table, Map<Partition, Evidence> finished) {
      return finished.keySet().stream()
          .filter(
              partition ->
                  inputs.stream()
                      .anyMatch(
                          input ->
                              input.isSnapshot()
                                  ? !seen(partition, finished.get(partition))
                                      .digest()
                                      .matches(
                                          finished
                                              .get(partition)
                                              .inputs()
                                              .get(input.name())
                                              .digest())
                                  : mayHaveLost(
                                      input,
                                      finished.get(partition).inputs().get(input.name()),
                                      input.windowOf(partition))))
          .collect(toSet());
    }

    @Override
    public Map<Partition, Reason> changesSinceStaging(
        TableModel table, Map<Partition, Evidence> staged, String backfillId) {
      Map<Partition, Reason> changes = new HashMap<>();
      changedBy(table.inputs(), table, staged)
          .forEach(partition -> changes.put(partition, Reason.INPUT_CHANGED));
      stored(table.name(), staged.keySet())
          .forEach(
              (partition, rows) -> {
                if (!staged
                    .get(partition)
                    .isPublishable(
                        rows,
                        MemoryTable.summaryOf(stage(table.name()).of(MemoryTable.dayOf(partition)))
                            .digest())) {
                  changes.put(partition, Reason.TARGET_CHANGED);
                }
              });
      return changes;
    }

    @Override
    public boolean mayHaveLost(InputModel input, InputMark mark, Window window) {
      return !input.isSnapshot() && !digestOf(input, window).matches(mark.digest());
    }

    @Override
    public RowCounts count(InputModel input, Windows windows, Grain unit) {
      NavigableMap<Instant, InputMark.Oldest> units = new TreeMap<>();
      windows
          .list()
          .forEach(
              window ->
                  read(input.name(), window).forEach((start, day) -> units.put(start, day.oldest)));
      return new RowCounts(windows, unit, units);
    }

    @Override
    public Map<Partition, Digest> stored(String table, Collection<Partition> partitions) {
      return partitions.stream()
          .collect(
              toMap(
                  partition -> partition,
                  partition ->
                      MemoryTable.summaryOf(table(table).of(MemoryTable.dayOf(partition)))
                          .digest()));
    }

    @Override
    public Optional<Window> storedExtent(String table) {
      return rows(table).keySet().stream()
          .map(day -> day == 0 ? Window.ALL : partitionOf(table, day).window())
          .reduce(Window::span);
    }

    @Override
    public Optional<Instant> firstTimestamp(String source) {
      return sources.get(source).values().stream().findFirst().map(day -> day.oldest.time());
    }

    @Override
    public Windows matching(String input, String predicate) {
      throw new AssertionError("The model selects by dates");
    }
  }
}
