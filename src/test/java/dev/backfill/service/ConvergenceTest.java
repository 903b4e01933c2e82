package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.event.Step;
import dev.backfill.testing.AtStep;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Whatever happened before, a run over the whole range leaves each table as a rebuild from nothing
 * would. The rebuild is plain Java.
 */
@Tag("long")
class ConvergenceTest {
  private static final List<LocalDate> DAYS =
      LocalDate.of(2024, 1, 30).datesUntil(LocalDate.of(2024, 2, 3)).toList();

  private final Map<Integer, LocalDate> orders = new TreeMap<>();
  private int lastAmount;
  private int times = 1;
  private int modulus = 1000;
  private int backfills;
  private int crashes;
  private Random random;
  private Warehouse warehouse;

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void everyTableEqualsARebuildAfterEachFullRun(long seed, @TempDir Path folder) {
    random = new Random(seed);
    warehouse =
        new Warehouse(folder)
            .set("sources.orders { path = orders, time-column = day }")
            .set("tables.revenue { path = revenue, partition-column = day }")
            .set(Warehouse.MONTHLY);
    DAYS.forEach(day -> orders.put(++lastAmount, day));
    // Odd seeds get a source that is partitioned by time, even ones a source that needs digests.
    warehouse.append(
        "orders",
        "SELECT date_add(DATE '2024-01-29', int(id)) AS day, int(id) AS amount FROM range(1, 5)",
        seed % 2 == 1 ? new String[] {"day"} : new String[0]);
    useQuery();
    runAllAndCompare();

    List<Runnable> moves =
        new ArrayList<>(
            List.of(
                this::addOrder,
                this::addOrder,
                this::moveOrder,
                this::deleteOrder,
                () -> warehouse.query("OPTIMIZE @orders"),
                this::editQuery,
                this::writeAsAnotherJob,
                this::writeAsAnotherJob,
                this::crash,
                this::crash,
                this::runSome,
                this::stageAndPublish,
                this::runAndUndo));
    Collections.shuffle(moves, random);
    for (int i = 0; i < moves.size(); i++) {
      moves.get(i).run();
      if (i % 4 == 3 || i == moves.size() - 1) {
        runAllAndCompare();
      }
    }

    assertThat(crashes).isEqualTo(2);
    assertThat(warehouse.plan(everything()).tables())
        .hasSize(2)
        .allMatch(table -> table.count(Outcome.PENDING) == 0);
  }

  private void runAllAndCompare() {
    warehouse.run(everything().batchSize(random.nextBoolean() ? 0 : 3));
    assertThat(stored()).isEqualTo(rebuilt());
  }

  private List<List<String>> rebuilt() {
    return List.of(sums(day -> day), sums(day -> day.withDayOfMonth(1)));
  }

  private List<String> sums(UnaryOperator<LocalDate> partition) {
    Map<LocalDate, Integer> sums = new TreeMap<>();
    orders.forEach(
        (amount, day) -> {
          if (amount % modulus != 0) {
            sums.merge(partition.apply(day), amount * times, Integer::sum);
          }
        });
    return sums.entrySet().stream().map(sum -> sum.toString().substring("2024-".length())).toList();
  }

  private List<List<String>> stored() {
    return List.of(warehouse.rows("revenue"), warehouse.rows("monthly"));
  }

  private Request.Builder everything() {
    return days("01-30", "02-02").allowEmpty().id("backfill-" + ++backfills);
  }

  private void addOrder() {
    orders.put(++lastAmount, any(DAYS));
    warehouse.query(
        "INSERT INTO @orders VALUES (DATE '%s', %d)".formatted(orders.get(lastAmount), lastAmount));
  }

  private void moveOrder() {
    int amount = any(List.copyOf(orders.keySet()));
    orders.put(amount, any(DAYS));
    warehouse.query(
        "UPDATE @orders SET day = DATE '%s' WHERE amount = %d"
            .formatted(orders.get(amount), amount));
  }

  private void deleteOrder() {
    int amount = any(List.copyOf(orders.keySet()));
    orders.remove(amount);
    warehouse.query("DELETE FROM @orders WHERE amount = " + amount);
  }

  private void editQuery() {
    times++;
    modulus = any(List.of(3, 4, 1000));
    useQuery();
  }

  /**
   * A limit drops no row. With an order the query is labelled, and without it runs per partition.
   */
  private void useQuery() {
    warehouse
        .set("tables.revenue.reads.orders = partition")
        .sql(
            "SELECT day, sum(amount * %d) AS total FROM orders WHERE amount %% %d != 0 GROUP BY day%s"
                .formatted(times, modulus, any(List.of("", " LIMIT 9", " ORDER BY day LIMIT 9"))));
  }

  private void writeAsAnotherJob() {
    warehouse.query(
        any(List.of(
                "INSERT INTO @revenue VALUES (DATE '%s', 999)",
                "DELETE FROM @revenue WHERE day = '%s'",
                "UPDATE @monthly SET total = total + 1 WHERE month <= '%s'"))
            .formatted(any(DAYS)));
  }

  private void crash() {
    editQuery();
    AtStep.kill(
        warehouse,
        any(List.of(Step.values())),
        1,
        engine -> engine.run(everything().batchSize(2).build()));
    crashes++;
  }

  private void runSome() {
    warehouse.attempt(Request.builder().dates(any(DAYS).toString()).allowEmpty().noDownstream());
  }

  private void stageAndPublish() {
    editQuery();
    List<List<String>> before = stored();
    String id = warehouse.run(everything().stage()).id();
    assertThat(stored()).isEqualTo(before);
    warehouse.engine().publish(id);
    assertThat(stored()).isEqualTo(rebuilt());
  }

  private void runAndUndo() {
    editQuery();
    List<String> before = warehouse.rows("revenue");
    warehouse.engine().undo(warehouse.run(everything()).id(), false, null);
    assertThat(warehouse.rows("revenue")).isEqualTo(before);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
