package dev.backfill.source;

import static dev.backfill.source.EventTable.STRETCHES;
import static dev.backfill.source.EventTable.ZONES;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.source.EventTable.Event;
import dev.backfill.source.EventTable.Folders;
import dev.backfill.source.EventTable.Way;
import dev.backfill.spark.PinnedSession;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableShape;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.TableLayer;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * However one set of events was written, each day holds the sum that plain Java gives.
 *
 * <p>A case is a written table, a pipeline zone, a time column, some days and a batch size. Every
 * case reads those days and must notice a late row. Some also replace the days in a copy of the
 * table and put them back, and some go through whole backfills and their undo. {@code
 * -Dbackfill.cases=2000} sets the number of cases, and {@code -Dbackfill.seed} another seed.
 */
@Tag("long")
class TimePropertyTest {
  private static final int CASES = Integer.getInteger("backfill.cases", 40);
  private static final long SEED = Long.getLong("backfill.seed", 11);
  private static final int CASES_A_TABLE = Math.max(5, CASES / 50);
  private static final int CASES_A_REPLACEMENT = 40;
  private static final int TABLES_A_BACKFILL = 10;

  private static final List<Event> EVENTS = events(new Random(SEED));
  private static final Map<ZoneId, SparkSession> SESSIONS = new ConcurrentHashMap<>();
  private static final Map<String, Integer> DONE = new ConcurrentSkipListMap<>();

  @TempDir Path folder;

  /** {@code declaredLocal}: the pipeline declares an instant as TIMESTAMP_NTZ. */
  private record View(ZoneId zone, String column, boolean declaredLocal) {}

  private record Case(View view, List<LocalDate> days, int batchSize, boolean coin) {
    List<Partition> partitions() {
      return days.stream().map(day -> partitionOf(day, view)).toList();
    }
  }

  static IntStream tables() {
    return IntStream.range(0, (CASES + CASES_A_TABLE - 1) / CASES_A_TABLE);
  }

  @AfterAll
  static void sayWhatRan() {
    System.out.println("TimePropertyTest, seed " + SEED + ": " + DONE);
  }

  @ParameterizedTest
  @MethodSource("tables")
  @Execution(ExecutionMode.CONCURRENT)
  void eachDayHoldsItsSum(int number) throws IOException {
    List<Way> ways = Way.all();
    Collections.shuffle(ways, new Random(SEED));
    Random random = new Random(new SplittableRandom(SEED * 1_000_003 + number).nextLong());
    EventTable table =
        new EventTable(
            ways.get(number % ways.size()),
            ZoneId.of(pick(ZONES, random)),
            folder.resolve("events"));
    table.append(EVENTS);
    Event late = Event.random(random);
    List<Event> withLate = Stream.concat(EVENTS.stream(), Stream.of(late)).toList();
    // Opening a source costs more than reading it, so a table's cases share a few zones.
    List<String> zones = new ArrayList<>(ZONES);
    Collections.shuffle(zones, random);
    Set<Case> cases = new LinkedHashSet<>();
    while (cases.size() < Math.min(CASES_A_TABLE, CASES - number * CASES_A_TABLE)) {
      cases.add(randomCase(table, ZoneId.of(pick(zones.subList(0, 3), random)), random));
    }

    Map<View, Input> before = open(table, cases);
    if (number % TABLES_A_BACKFILL == 0) {
      backfillAroundALateRow(table, cases.iterator().next(), late, random);
    } else {
      table.append(List.of(late));
    }
    Map<View, Input> after = open(table, cases);

    int index = 0;
    for (Case one : cases) {
      View view = one.view();
      // An input that was opened earlier must still show what it did then.
      assertThat(read((one.coin() ? before : after).get(view), one))
          .as("%s, %s", table, one)
          .isEqualTo(sums(table, one.coin() ? EVENTS : withLate, one));
      Window lateDay = partitionOf(table.dayOf(late, view.column(), view.zone()), view).window();
      assertThat(after.get(view).mayHaveChanged(before.get(view).stamp(lateDay), lateDay))
          .as("%s is noticed: %s, %s", late, table, view)
          .isTrue();
      DONE.merge("read from " + table.way.format(), 1, Integer::sum);
      if (table.way.format().equals("delta") && index++ % CASES_A_REPLACEMENT == 0) {
        replaceAndPutBack(table, withLate, one, folder.resolve("copy" + index));
      }
    }
    DONE.merge("tables", 1, Integer::sum);
  }

  private static Case randomCase(EventTable table, ZoneId zone, Random random) {
    String column = random.nextInt(4) == 0 ? "d" : "ts";
    // In a repeated hour that declaration would change a value, and is refused.
    boolean mayDeclareLocal =
        table.way.format().equals("delta")
            && !table.way.local()
            && !zone.equals(ZoneId.of("America/Los_Angeles"));
    LocalDate first = pick(STRETCHES, random).plusDays(random.nextInt(4) - 1);
    List<LocalDate> days =
        first
            .datesUntil(first.plusDays(4))
            .filter(day -> day.equals(first) || random.nextInt(3) > 0)
            .toList();
    return new Case(
        new View(zone, column, mayDeclareLocal && column.equals("ts") && random.nextInt(4) == 0),
        days,
        pick(List.of(1, 2, 3, 4), random),
        random.nextBoolean());
  }

  private Map<View, Input> open(EventTable table, Set<Case> cases) {
    return cases.stream()
        .map(Case::view)
        .distinct()
        .collect(
            Collectors.toMap(
                view -> view,
                view ->
                    new TableLayer(session(view), folder, sourceSettings(table, view)).source()));
  }

  private static Map<LocalDate, Long> read(Input input, Case one) {
    Map<LocalDate, Long> sums = new TreeMap<>();
    List<Partition> partitions = one.partitions();
    for (int from = 0; from < partitions.size(); from += one.batchSize()) {
      Windows batch =
          Windows.covering(
              partitions.subList(from, Math.min(from + one.batchSize(), partitions.size())));
      try (BatchInput rows = new BatchInput(input, batch, one.batchSize() % 2 == 0)) {
        for (Row row :
            rows.cut(batch).selectExpr(input.time().unitSql(Grain.DAY), "amount").collectAsList()) {
          sums.merge(
              LocalDate.ofInstant(Instant.ofEpochSecond(row.getLong(0)), one.view().zone()),
              row.getLong(1),
              Long::sum);
        }
      }
    }
    return sums;
  }

  /** Doubles the amounts of the case's days, and takes that back from a copy of the rows read. */
  private static void replaceAndPutBack(EventTable table, List<Event> events, Case one, Path copy)
      throws IOException {
    View view = one.view();
    FileUtils.copyDirectory(table.path.toFile(), copy.resolve("t").toFile());
    TableLayer layer =
        new TableLayer(
            session(view),
            copy,
            "tables.t { partition-column = %s\n%s }"
                .formatted(view.column(), keysFor(table, view, "partition-format")));
    List<Partition> days = one.partitions();
    TableShape shape = layer.shapeFor(layer.table().latest().orElseThrow().rows());
    StoredRows seen = layer.stored(shape, days);
    seen.rows().write().parquet(copy + "/backup");
    Dataset<Row> backup =
        layer.spark().read().schema(seen.rows().schema()).parquet(copy + "/backup");
    if (one.coin()) {
      // After any other commit, the guard reads the rows again.
      new Warehouse(copy).query("ALTER TABLE @t SET TBLPROPERTIES ('touched' = 'yes')");
    }

    layer.replace(seen, shape, days, backup.withColumn("amount", expr("amount * 2")));
    assertThat(table.rowsAt(copy.resolve("t")))
        .as("replaced: %s, %s", table, one)
        .containsExactlyInAnyOrderElementsOf(
            events.stream()
                .map(
                    event ->
                        one.days().contains(table.dayOf(event, view.column(), view.zone()))
                            ? new Event(event.at(), 2 * event.amount())
                            : event)
                .map(table::row)
                .toList());

    layer.replace(layer.stored(shape, days), shape, days, backup);
    assertThat(table.rowsAt(copy.resolve("t")))
        .as("put back: %s, %s", table, one)
        .containsExactlyInAnyOrderElementsOf(events.stream().map(table::row).toList());
    DONE.merge("also replaced and put back", 1, Integer::sum);
  }

  /** Into a daily table that the events' writer has filled, and partitioned by the day's start. */
  private void backfillAroundALateRow(EventTable table, Case near, Event late, Random random) {
    View view = near.view();
    LocalDate lateDay = table.dayOf(late, view.column(), view.zone());
    Case one =
        new Case(
            view,
            lateDay.minusDays(1).datesUntil(lateDay.plusDays(2)).toList(),
            near.batchSize(),
            false);
    boolean withOffsets = random.nextBoolean();
    Map<LocalDate, Long> old = new TreeMap<>();
    lateDay.minusDays(2).datesUntil(lateDay.plusDays(3)).forEach(day -> old.put(day, -1L));
    SparkSession writer = TableLayer.writerIn(table.writerZone.getId(), withOffsets);
    Warehouse warehouse =
        new Warehouse(folder)
            .set("time-zone = \"" + view.zone() + "\"")
            .set(sourceSettings(table, view))
            .set("tables.revenue { path = revenue, partition-column = day }")
            .set(
                withOffsets ? "" : "tables.revenue.writer-time-zone = \"" + table.writerZone + "\"")
            .sql(
                "SELECT CAST(%s AS TIMESTAMP) AS day, sum(amount) AS total FROM s GROUP BY 1"
                    .formatted(
                        view.column().equals("d") && table.way.folders() == Folders.TEXT
                            ? "to_date(d, 'yyyyMMdd')"
                            : "CAST(" + view.column() + " AS DATE)"));
    writer
        .createDataFrame(
            old.keySet().stream()
                .map(day -> RowFactory.create(day.atStartOfDay(view.zone()).toInstant(), -1L))
                .toList(),
            StructType.fromDDL("day TIMESTAMP, total BIGINT"))
        .write()
        .format("delta")
        .partitionBy("day")
        .save(warehouse.path("revenue"));
    Consumer<List<Event>> holdsSumsOf =
        events -> {
          Map<LocalDate, Long> expected = new TreeMap<>(old);
          if (!events.isEmpty()) {
            one.days().forEach(expected::remove);
            expected.putAll(sums(table, events, one));
          }
          assertThat(writer.read().format("delta").load(warehouse.path("revenue")).collectAsList())
              .as("backfilled: %s, %s", table, one)
              .containsExactlyInAnyOrderElementsOf(
                  expected.entrySet().stream()
                      .map(
                          sum ->
                              RowFactory.create(
                                  sum.getKey().atStartOfDay(view.zone()).toInstant(),
                                  sum.getValue()))
                      .toList());
        };
    Request.Builder request =
        Request.builder()
            .range(one.days().get(0).toString(), one.days().get(2).toString())
            .batchSize(one.batchSize())
            .allowEmpty();

    warehouse.run(request.id("first"));
    holdsSumsOf.accept(EVENTS);
    table.append(List.of(late));
    warehouse.run(request.id("late"));
    holdsSumsOf.accept(Stream.concat(EVENTS.stream(), Stream.of(late)).toList());
    warehouse.engine().undo("late", false, null);
    holdsSumsOf.accept(EVENTS);
    warehouse.engine().undo("first", false, null);
    holdsSumsOf.accept(List.of());
    DONE.merge("also backfilled twice and undone twice", 1, Integer::sum);
  }

  private static Map<LocalDate, Long> sums(EventTable table, List<Event> events, Case one) {
    Map<LocalDate, Long> sums = new TreeMap<>();
    events.forEach(
        event ->
            sums.merge(
                table.dayOf(event, one.view().column(), one.view().zone()),
                event.amount(),
                Long::sum));
    sums.keySet().retainAll(one.days());
    return sums;
  }

  private static String sourceSettings(EventTable table, View view) {
    return "sources.s { path = events, format = %s, time-column = %s, schema = \"%s\"\n%s }"
        .formatted(
            table.way.format(),
            view.column(),
            view.declaredLocal()
                ? table.schema().replace("TIMESTAMP", "TIMESTAMP_NTZ")
                : table.schema(),
            keysFor(table, view, "time-format"));
  }

  /** Only what the manual asks for. */
  private static String keysFor(EventTable table, View view, String formatKey) {
    Folders folders = table.way.folders();
    boolean needsZone =
        folders == Folders.TIMESTAMP_WITHOUT_OFFSET
            || (folders == Folders.GENERATED
                && formatKey.equals("partition-format")
                && !table.way.local()
                && !List.of(ZoneId.of("UTC"), view.zone()).contains(table.writerZone));
    return (needsZone ? "writer-time-zone = \"" + table.writerZone + "\"\n" : "")
        + (folders == Folders.TEXT && view.column().equals("d") ? formatKey + " = yyyyMMdd" : "");
  }

  /** Each query has other literals, and compiling it would take longer than running it. */
  private static SparkSession session(View view) {
    return SESSIONS.computeIfAbsent(
        view.zone(),
        zone -> {
          SparkSession session = PinnedSession.from(SharedSpark.session(), zone);
          session.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
          return session;
        });
  }

  private static Partition partitionOf(LocalDate day, View view) {
    return new Partition(Grain.DAY, day.atStartOfDay(view.zone()));
  }

  /** With some in each hour that a zone skips or repeats, as an instant or as a local time. */
  private static List<Event> events(Random random) {
    return Stream.concat(
            Stream.of(
                    "03-31T02:30",
                    "09-08T00:30",
                    "09-08T04:00",
                    "11-03T01:30",
                    "11-03T08:30",
                    "11-03T09:30")
                .map(
                    time ->
                        new Event(
                            Instant.parse("2024-" + time + ":00Z"),
                            1 + random.nextInt(1_000_000_000))),
            Stream.generate(() -> Event.random(random)).limit(54))
        .toList();
  }

  private static <T> T pick(List<T> choices, Random random) {
    return choices.get(random.nextInt(choices.size()));
  }
}
