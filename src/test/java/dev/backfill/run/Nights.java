package dev.backfill.run;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.plan.BackfillIds;
import dev.backfill.testing.AtStep;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One seeded history of a {@link Project}: a scheduled run each night, and in between whatever
 * sources and people do. The {@link Oracle} judges every command.
 */
final class Nights {
  private static final long POISON = -1_000_000_000L;

  private final Project project;
  private final Oracle oracle;
  private final Random random;

  /** Only the histories that keep the past have it, and draw from it what concerns that. */
  private final Random ofThePast;

  private final Map<String, Integer> seen;
  private final List<String> story = new ArrayList<>();
  private final String settings;
  private final int keptDays;
  private final boolean expiresAtMidnight;
  private final List<Integer> poisoned = new ArrayList<>();
  private final List<Integer> overdue = new ArrayList<>();
  private final Set<String> approved = new HashSet<>();
  private final Map<String, Runnable> reverts = new HashMap<>();
  private boolean hasExpired;
  private int ids;
  private int nextVersion = 2;

  /** {@code seen} counts the situations that came up, so that a test can tell that they did. */
  Nights(Project project, long seed, Map<String, Integer> seen) {
    this.project = project;
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.seen = seen;
    ofThePast =
        seed % 5 == 2 || seed % 5 == 3 ? new Random(new SplittableRandom(-seed).nextLong()) : null;
    boolean freezes = seed % 5 == 2;
    keptDays = any(List.of(0, 0, 5, 6));
    expiresAtMidnight = random.nextBoolean();
    boolean statesRetention = keptDays > 0 && random.nextInt(3) == 0;
    boolean guardsWeekly = random.nextBoolean();
    String rolling = any(List.of("null", "null", "all", "3"));
    settings =
        Stream.of("daily", "trailing", "booked")
                .map(table -> "tables.%s.rolling = %s\n".formatted(table, rolling))
                .collect(joining())
            + (ofThePast == null ? "" : "tables.regional.rolling = " + rolling + "\n")
            + (freezes ? "freeze { period = week, after = 1d }\n" : "")
            + "tables.weekly.approval.required = "
            + guardsWeekly
            + (statesRetention ? "\nsources.orders.retention = " + keptDays + "d" : "")
            + (random.nextInt(3) == 0 ? "\nsources.orders.arrives-within = 30h" : "");
    oracle =
        new Oracle(
            project,
            guardsWeekly
                ? Set.of("daily", "weekly", "factor", "booked")
                : Set.of("factor", "booked"),
            statesRetention ? Duration.ofDays(keptDays) : null,
            ofThePast != null,
            freezes,
            seen);
    story.add(
        "seed %d: orders are kept for %d days; %s"
            .formatted(seed, keptDays, settings.replace('\n', ',')));
  }

  void play(int nights) {
    try {
      project.configure(oracle.versions, settings);
      project.setRate(oracle.rate);
      if (ofThePast != null) {
        oracle.moveCustomer();
      }
      for (int day = 1; day <= 2; day++) {
        load("orders", day);
        load("payments", day);
      }
      oracle.now = Project.startOf(3).plus(Duration.ofHours(7));
      run(Oracle.Kind.RUN, Request.builder().full(), false);
      for (int day = 3; day < 3 + nights; day++) {
        for (int moves = random.nextInt(4); moves > 0; moves--) {
          move(day);
        }
        if (ofThePast != null) {
          moveInThePast(day);
        }
        night(day);
      }
      if (!hasExpired) {
        mend();
      }
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(String.join("\n", story), e);
    }
  }

  private void night(int day) {
    oracle.now = Project.startOf(day + 1).plus(Duration.ofHours(7));
    overdue.removeIf(late -> random.nextInt(3) > 0 && load("orders", late));
    if (random.nextInt(10) == 0) {
      tell("late source", day);
      overdue.add(day);
    } else {
      load("orders", day);
    }
    load("payments", day);
    if (keptDays > 0 && day >= keptDays && random.nextInt(6) > 0) {
      expire(
          "orders",
          Project.startOf(day + 1 - keptDays).plus(Duration.ofHours(expiresAtMidnight ? 0 : 6)));
    }
    if (random.nextInt(15) > 0) {
      run(Oracle.Kind.NIGHT, Request.builder(), true);
    }
  }

  private boolean load(String source, int day) {
    oracle.add(
        source,
        IntStream.range(0, 24)
            .mapToObj(hour -> sale(day, hour * 60, 1 + random.nextInt(100_000)))
            .toList());
    return true;
  }

  private static Project.Sale sale(int day, int minute, long amount) {
    return new Project.Sale(Project.startOf(day).plus(Duration.ofMinutes(minute)), amount);
  }

  private void expire(String source, Instant before) {
    tell(
        before.equals(before.truncatedTo(ChronoUnit.DAYS))
            ? "expiry by whole days"
            : "expiry by part days",
        source + " before " + before);
    hasExpired = true;
    oracle.deleteBefore(source, before);
  }

  private void move(int today) {
    int dice = random.nextInt(100);
    int recent = Math.max(1, today - 1 - random.nextInt(any(List.of(2, 4, 10))));
    if (dice < 22) {
      String source = any(List.of("orders", "payments"));
      if (!overdue.contains(recent)) {
        tell("late row", source + " " + recent);
        oracle.add(
            source, List.of(sale(recent, random.nextInt(1440), 1 + random.nextInt(100_000))));
      }
    } else if (dice < 26) {
      poisonOrMend(Math.max(1, today - 1 - random.nextInt(2)));
    } else if (dice < 31) {
      tell("edited dimension", ++oracle.rate);
      project.setRate(oracle.rate);
    } else if (dice < 32 && today > 8) {
      expire("payments", Project.startOf(1).plus(Duration.ofHours(any(List.of(6, 24, 30)))));
    } else if (dice < 52) {
      fix(recent, today);
    } else if (dice < 60) {
      Request.Builder request = selection(any(Project.TABLES), recent, today);
      run(Oracle.Kind.RUN, random.nextInt(5) == 0 ? request.force() : request, true);
    } else if (dice < 76) {
      undo();
    } else {
      goOn();
    }
  }

  private void moveInThePast(int today) {
    if (ofThePast.nextInt(3) > 0) {
      tell("moved customer", oracle.moveCustomer());
    }
    int dice = ofThePast.nextInt(10);
    if (dice < 4) {
      int from = 1 + ofThePast.nextInt(today - 1);
      int until = from + ofThePast.nextInt(today - from);
      Request.Builder request =
          Request.builder().tables(Project.REGIONAL).range(date(from), date(until));
      int old = oracle.versions.get(Project.REGIONAL);
      if (dice < 2) {
        setVersion(Project.REGIONAL, nextVersion++);
      } else {
        seen.merge("latest", 1, Integer::sum);
        request.latest("customers");
        IntStream.rangeClosed(from, until).forEach(oracle.corrected::add);
      }
      boolean stages = ofThePast.nextBoolean();
      String id =
          run(
              stages ? Oracle.Kind.STAGE : Oracle.Kind.RUN,
              stages ? request.stage() : request,
              true);
      reverts.put(id, () -> setVersion(Project.REGIONAL, old));
      if (stages) {
        goOn(id);
      }
    }
  }

  private void poisonOrMend(int day) {
    if (!poisoned.isEmpty()) {
      tell("mended row", poisoned.get(0));
      oracle.add("orders", List.of(sale(poisoned.remove(0), 1439, 1 - POISON)));
    } else if (!overdue.contains(day)) {
      tell("failing check", day);
      poisoned.add(day);
      oracle.add("orders", List.of(sale(day, 1439, POISON)));
    }
  }

  /** Whether it is right or wrong shows only in whether it is undone. */
  private void fix(int from, int today) {
    String table =
        any(
            List.of(
                "daily",
                "daily",
                "daily",
                any(Project.TABLES),
                any(Project.TABLES),
                any(Project.TABLES)));
    int old = oracle.versions.get(table);
    setVersion(table, nextVersion++);
    Request.Builder request = selection(table, from, today);
    int dice = random.nextInt(10);
    String id;
    if (dice < 4) {
      id = run(Oracle.Kind.STAGE, request.stage(), true);
      if (random.nextBoolean()) {
        goOn(id);
      }
    } else if (dice < 5 && table.equals("daily")) {
      seen.merge("partial backfill", 1, Integer::sum);
      id =
          run(
              Oracle.Kind.PARTIAL,
              Request.builder().range(date(from), date(today - 1)).tables(table).columns("version"),
              true);
    } else {
      id = dice < 9 ? run(Oracle.Kind.RUN, request, true) : "";
    }
    reverts.put(id, () -> setVersion(table, old));
  }

  private void setVersion(String table, int version) {
    tell("new logic", table + " v" + version);
    oracle.versions.put(table, version);
    project.configure(oracle.versions, settings);
  }

  private Request.Builder selection(String table, int from, int today) {
    Request.Builder request = Request.builder().tables(table);
    if (table.matches("lifetime|factor") || random.nextInt(5) == 0) {
      request.full();
    } else {
      request.range(date(from), date(from + random.nextInt(today - from)));
    }
    if (random.nextInt(6) == 0) {
      request.noDownstream();
    }
    return random.nextInt(4) == 0 ? request.batchSize(1 + random.nextInt(2)) : request;
  }

  private static String date(int day) {
    return LocalDate.ofInstant(Project.startOf(day), ZoneOffset.UTC).toString();
  }

  private String run(Oracle.Kind kind, Request.Builder builder, boolean mayDie) {
    String id = kind.name().toLowerCase(Locale.ROOT) + "-" + ++ids;
    Request request = builder.id(id).build();
    command(
        kind,
        id,
        id + " " + request.selection().asFlags() + (request.force() ? " --force" : ""),
        null,
        false,
        mayDie,
        listener -> project.run(request, listener));
    return id;
  }

  private void undo() {
    List<BackfillRecord> past =
        project.ledger().backfills().stream()
            .filter(
                header ->
                    header.state() != BackfillRecord.State.UNDONE && !header.id().equals("run-1"))
            .filter(
                header -> header.kind() != BackfillRecord.Kind.SCHEDULED || random.nextInt(8) == 0)
            .toList();
    if (!past.isEmpty()) {
      String id = past.get(Math.max(0, past.size() - 1 - random.nextInt(2))).id();
      if (reverts.containsKey(id) && random.nextBoolean()) {
        reverts.remove(id).run();
      }
      boolean force = random.nextInt(8) == 0 || (oracle.freezes && ofThePast.nextInt(3) == 0);
      command(
          Oracle.Kind.UNDO,
          BackfillIds.forUndo(project.ledger(), id),
          "undo " + id + (force ? " --force" : ""),
          id,
          force,
          true,
          listener -> project.undo(id, force, listener));
    }
  }

  private List<BackfillRecord> open() {
    return project.ledger().backfills().stream()
        .filter(header -> header.isOpen() && header.kind() != BackfillRecord.Kind.SCHEDULED)
        .toList();
  }

  private void goOn() {
    if (!open().isEmpty()) {
      goOn(any(open()).id());
    }
  }

  private void goOn(String id) {
    BackfillRecord header = project.ledger().backfill(id).orElse(null);
    int dice = random.nextInt(10);
    if (header == null) {
      return;
    } else if (dice < 2) {
      cancel(id);
    } else if (header.state() == BackfillRecord.State.STAGED && dice < 8) {
      publish(id, dice < 6 ? "lead" : "tester", true);
    } else {
      Oracle.Kind kind =
          header.undoes() != null
              ? Oracle.Kind.UNDO
              : header.request().stage()
                  ? Oracle.Kind.STAGE
                  : header.request().selection().isPartial()
                      ? Oracle.Kind.PARTIAL
                      : Oracle.Kind.RUN;
      command(
          kind,
          id,
          "resume " + id,
          header.undoes(),
          header.request().force(),
          true,
          listener -> project.resume(id, listener));
    }
  }

  private void cancel(String id) {
    seen.merge("cancel", 1, Integer::sum);
    command(
        Oracle.Kind.OTHER,
        id,
        "cancel " + id,
        null,
        false,
        false,
        listener -> {
          project.cancel(id);
          return null;
        });
  }

  private void publish(String id, String approver, boolean mayDie) {
    command(
        Oracle.Kind.PUBLISH,
        id,
        "approve " + id + " as " + approver + ", and publish",
        null,
        false,
        mayDie,
        listener -> {
          try {
            project.approve(id, approver);
            approved.add(approver + id);
          } catch (BackfillException e) {
            assertThat(approver).isEqualTo("tester");
          }
          return project.publish(id, listener);
        });
  }

  private void command(
      Oracle.Kind kind,
      String id,
      String name,
      String undoes,
      boolean force,
      boolean mayDie,
      Function<Listener, Result> command) {
    oracle.now = oracle.now.plusSeconds(60);
    project.setTime(oracle.now);
    Listener listener =
        mayDie && random.nextInt(12) == 0
            ? AtStep.crash(
                any(List.of(Step.CHECKED, Step.BACKED_UP, Step.COMMITTED, Step.RECORDED)),
                1 + random.nextInt(4))
            : Listener.SILENT;
    Result result = null;
    boolean died = false;
    story.add("day " + oracle.dayNow() + ": " + name);
    try {
      result = command.apply(listener);
      if (result != null) {
        story.add("    " + result.status() + " " + summary(result));
        result
            .tables()
            .forEach(
                table -> seen.merge("blocked", (int) table.count(Outcome.BLOCKED), Integer::sum));
      }
    } catch (AtStep.Crash e) {
      died = true;
      tell("crash", "");
    } catch (BackfillException e) {
      if (e.status() != Status.REFUSED || kind == Oracle.Kind.NIGHT) {
        throw e;
      }
      tell("refused " + kind, e.why());
    }
    oracle.judge(
        new Oracle.Command(kind, id, result, died, undoes, force, approved.contains("lead" + id)));
  }

  private static String summary(Result result) {
    return result.tables().stream()
        .flatMap(
            table ->
                table.partitions().stream()
                    .filter(one -> one.outcome() != Outcome.SKIPPED)
                    .map(
                        one ->
                            table.name()
                                + " "
                                + one.partition().replace("2024-", "")
                                + " "
                                + one.outcome().label()))
        .collect(joining(", "));
  }

  /** There is always a way back to a project that is up to date. */
  private void mend() {
    while (!poisoned.isEmpty()) {
      poisonOrMend(0);
    }
    overdue.removeIf(late -> load("orders", late));
    open().forEach(header -> cancel(header.id()));
    String id = run(Oracle.Kind.STAGE, Request.builder().full().stage(), false);
    if (project.ledger().backfill(id).isPresent()) {
      publish(id, "lead", false);
    }
    run(Oracle.Kind.NIGHT, Request.builder(), false);
    oracle.judgeEnd();
  }

  private void tell(String situation, Object detail) {
    story.add("  " + situation + " " + detail);
    seen.merge(situation, 1, Integer::sum);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
