package dev.backfill.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Ledger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * One seeded history: up to three commands advance in turn, and between any two steps others write,
 * commits fail, processes die, and someone cancels, cleans or vacuums. The promises are checked
 * after every step, against what the model itself saw happen to the rows.
 */
final class RandomHistory {

  private final World world;
  private final Random random;
  private final Map<String, Integer> seen;
  private final List<String> story = new ArrayList<>();
  private final List<Live> live = new ArrayList<>();
  private final Map<String, String> tableOf = new LinkedHashMap<>();
  private final Map<String, Map<Integer, List<Long>>> firstRemoved = new HashMap<>();
  private final Set<Long> removed = new HashSet<>();
  private final Set<Long> cleanedRows = new HashSet<>();
  private final Set<String> cleanedIds = new HashSet<>();
  private long nextForeignRow = World.FIRST_FOREIGN_ROW;
  private Live lastToMove;
  private boolean hasLooseEnds;
  private boolean historyExpired;

  /** A command in progress, and what it is entitled to. */
  private static final class Live {
    SteppedCommand command;
    String name;
    String id;
    String undoes;
    World.Run run;
    Action action;
    long firstUnseenRow = Long.MAX_VALUE;
    boolean disturbed;
    final Set<Integer> wrote = new HashSet<>();
  }

  /** {@code seen} counts the situations that came up, so that a test can tell that they did. */
  RandomHistory(World world, long seed, Map<String, Integer> seen) {
    this.world = world;
    this.random = new Random(seed);
    this.seen = seen;
    story.add("seed " + seed);
  }

  void play(int moves) {
    try {
      for (int move = 0; move < moves; move++) {
        move();
      }
      while (!live.isEmpty()) {
        advance(any(live));
      }
      world.mendFaults();
      assertThat(
              world
                  .run(
                      new World.Run("last", "revenue", 9, World.DAYS, false, 0, false),
                      Listener.SILENT)
                  .result()
                  .status())
          .isEqualTo(Status.SUCCEEDED);
      assertThat(world.rows("revenue"))
          .isEqualTo(Map.of(1, List.of(901L), 2, List.of(902L), 3, List.of(903L)));
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(String.join("; ", story), e);
    }
  }

  private void move() {
    int dice = random.nextInt(100);
    if (live.isEmpty() ? dice < 75 : dice < 15 && live.size() < 3) {
      start();
    } else if (dice < 75) {
      Live command = any(live);
      for (int steps = any(List.of(1, 1, 2, 4, 99)); steps > 0 && live.contains(command); steps--) {
        advance(command);
      }
    } else {
      live.forEach(command -> command.disturbed = true);
      disturb(dice, anyTable());
    }
  }

  private void disturb(int dice, String table) {
    if (dice < 86) {
      int day = any(World.DAYS);
      tell("foreign write", table + " " + day);
      world.appendAsAnotherJob(table, day, nextForeignRow++);
    } else if (dice < 90) {
      World.Fault fault = any(List.of(World.Fault.values()));
      tell("fault", table + " " + fault);
      hasLooseEnds |= fault != World.Fault.REJECTED;
      world.failNextCommit(table, fault);
    } else if (dice < 94 && !live.isEmpty()) {
      Live victim = any(live);
      tell("kill", victim.name);
      hasLooseEnds = true;
      live.remove(victim);
      victim.command.kill();
    } else if (dice < 97 && !tableOf.isEmpty()) {
      String id = anyId();
      tell("cancel", id);
      try {
        world.cancel(id);
      } catch (BackfillException e) {
        assertThat(world.ledger().require(id).state())
            .isIn(BackfillRecord.State.FINISHED, BackfillRecord.State.UNDONE);
      }
    } else if (dice < 99) {
      tell("vacuum", table);
      historyExpired |= world.vacuum(table, live.isEmpty());
    } else {
      clean();
    }
    assertBackedUp();
  }

  private void start() {
    Live next = new Live();
    int dice = tableOf.isEmpty() ? 0 : random.nextInt(100);
    String table = random.nextInt(10) == 0 ? any(World.TABLES) : null;
    if (dice < 40) {
      String id = any(List.of("a", "a", "b", "partial"));
      next.run =
          new World.Run(
              id,
              anyTable(),
              1 + random.nextInt(3),
              any(List.of(World.DAYS, World.DAYS, List.of(1), List.of(2, 3))),
              random.nextInt(4) == 0,
              random.nextInt(3),
              id.equals("partial"));
      next.name = next.run.toString();
      next.command = new SteppedCommand(listener -> world.run(next.run, listener));
    } else if (dice < 72) {
      boolean force = random.nextInt(3) == 0;
      next.undoes = anyId();
      next.name = "undo " + next.undoes + " force=" + force + " at " + table;
      next.command =
          new SteppedCommand(listener -> world.undo(next.undoes, force, table, listener));
    } else {
      String id = anyId();
      boolean publish =
          world.ledger().require(id).state() == BackfillRecord.State.STAGED ? dice < 95 : dice < 75;
      next.name = (publish ? "publish " : "resume ") + id + " at " + table;
      next.command =
          new SteppedCommand(
              listener ->
                  publish ? world.publish(id, table, listener) : world.resume(id, table, listener));
    }
    live.add(next);
    advance(next);
  }

  private void advance(Live command) {
    if (live.size() > 1) {
      seen.merge("steps beside another command", 1, Integer::sum);
      live.forEach(each -> each.disturbed = true);
    }
    Map<String, Map<Integer, List<Long>>> before =
        World.TABLES.stream().collect(Collectors.toMap(table -> table, world::rows));
    Event event = command.command.step();
    String where =
        event instanceof Event.StepReached step
            ? step.step().name()
            : event == null ? "end" : "started";
    story.add(command == lastToMove ? where : command.name + ": " + where);
    lastToMove = command;
    if (event instanceof Event.Started started) {
      command.id = started.plan().id();
      command.action = started.action();
      command.firstUnseenRow = started.action() == Action.RUN ? Long.MAX_VALUE : nextForeignRow;
    }
    noteNewBackfills(command);
    before.forEach(
        (table, days) ->
            world
                .rows(table)
                .forEach(
                    (day, rows) -> {
                      if (!rows.equals(days.get(day))) {
                        assertMayReplace(command, table, day, days.get(day), rows);
                      }
                    }));
    if (command.action == Action.RUN
        && event instanceof Event.StepReached reached
        && reached.step() == Step.CHECKED) {
      command.firstUnseenRow = nextForeignRow;
    }
    assertBackedUp();
    if (event == null) {
      live.remove(command);
      assertTruthful(command, command.command.completion());
    }
  }

  /** A backfill belongs to the table of the command that first put it on record. */
  private void noteNewBackfills(Live command) {
    for (BackfillRecord header : world.ledger().backfills()) {
      if (!tableOf.containsKey(header.id())) {
        tableOf.put(
            header.id(),
            header.undoes() == null ? command.run.table() : tableOf.get(header.undoes()));
      }
    }
  }

  private void assertMayReplace(
      Live command, String table, int day, List<Long> before, List<Long> after) {
    assertThat(table)
        .as("the table that %s changed", command.id)
        .isEqualTo(tableOf.get(command.id));
    assertThat(command.action).isNotEqualTo(Action.STAGE);
    if (command.run != null) {
      assertThat(table).isEqualTo(command.run.table());
      assertThat(command.run.days()).contains(day);
    }
    List<Long> gone = before.stream().filter(row -> !after.contains(row)).toList();
    assertThat(gone.stream().filter(row -> row >= command.firstUnseenRow))
        .as("rows that came after the command had looked")
        .isEmpty();
    if (command.id.equals("partial")) {
      assertThat(after.stream().filter(row -> row >= World.FIRST_FOREIGN_ROW))
          .as("rows outside the condition")
          .containsExactlyElementsOf(
              before.stream().filter(row -> row >= World.FIRST_FOREIGN_ROW).toList());
      seen.merge(
          after.size() > 1 ? "partial commits that keep a row" : "other partial commits",
          1,
          Integer::sum);
    }
    removed.addAll(gone);
    command.wrote.add(day);
    firstRemoved.computeIfAbsent(command.id, id -> new HashMap<>()).putIfAbsent(day, before);
    seen.merge(command.action.label() + " commits", 1, Integer::sum);
  }

  private void assertBackedUp() {
    Set<Long> lost = new HashSet<>(removed);
    world.backedUp().values().forEach(lost::removeAll);
    lost.removeAll(cleanedRows);
    assertThat(lost).as("rows that left a table and are in no backup").isEmpty();
  }

  private void assertTruthful(Live command, Completion done) {
    if (done == null) {
      seen.merge("refusals", 1, Integer::sum);
      return;
    }
    seen.merge(done.result().status().label(), 1, Integer::sum);
    List<PartitionResult> partitions =
        done.result().tables().stream().flatMap(table -> table.partitions().stream()).toList();
    for (int day : command.wrote) {
      assertThat(partitions)
          .as("a commit that landed")
          .anyMatch(
              result ->
                  result.partition().endsWith("0" + day) && result.outcome() != Outcome.FAILED);
    }
    if (command.undoes == null
        || command.id == null
        || command.disturbed
        || done.result().status() != Status.SUCCEEDED) {
      return;
    }
    Ledger ledger = world.ledger();
    int depth = 0;
    for (BackfillRecord link = ledger.require(command.id); link != null; depth++) {
      assertThat(link.state() == BackfillRecord.State.UNDONE)
          .as("whether %s is undone", link.id())
          .isEqualTo(depth % 2 == 1);
      link = link.undoes() == null ? null : ledger.require(link.undoes());
    }
    seen.merge("undo chains of " + Math.min(depth - 1, 3), 1, Integer::sum);
    // Without the table's history, a commit whose end nobody saw can only be guessed at.
    boolean isKnowable = !cleanedIds.contains(command.undoes) && !(historyExpired && hasLooseEnds);
    if (isKnowable
        && ledger.require(command.undoes).acts().stream()
                .filter(act -> act.kind() == Act.Kind.UNDO)
                .count()
            <= (depth > 2 ? 2 : 1)) {
      assertThat(world.rows(tableOf.get(command.id)))
          .as("rows after the undo")
          .containsAllEntriesOf(firstRemoved.getOrDefault(command.undoes, Map.of()));
      seen.merge("exact undos", 1, Integer::sum);
    }
  }

  private void clean() {
    tell("clean", "");
    Map<String, Set<Long>> before = world.backedUp();
    world.clean();
    Map<String, Set<Long>> after = world.backedUp();
    before.forEach(
        (id, rows) -> {
          if (!after.containsKey(id)) {
            assertThat(world.ledger().backfills())
                .as("backfills that need the backups of %s", id)
                .noneMatch(
                    header ->
                        header.isOpen() && (id.equals(header.id()) || id.equals(header.undoes())));
            cleanedRows.addAll(rows);
            cleanedIds.add(id);
          }
        });
  }

  private void tell(String move, String detail) {
    story.add(move + " " + detail);
    lastToMove = null;
    seen.merge(move, 1, Integer::sum);
  }

  private String anyTable() {
    return random.nextInt(6) == 0 ? "sandbox" : "revenue";
  }

  /** Half of the time the newest, which makes chains of undos. */
  private String anyId() {
    List<String> ids = List.copyOf(tableOf.keySet());
    return random.nextBoolean() ? ids.get(ids.size() - 1) : any(ids);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
