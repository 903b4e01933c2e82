package dev.backfill.query;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Reads;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.rows.TimeColumns;
import dev.backfill.testing.Queries;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A batch of four partitions with a gap before the last, and inputs with every form of time column
 * that have rows in and around them. Each input has no rows in one of the four.
 */
final class SpanScene {
  private static final StructType EVENTS =
      StructType.fromDDL("ts TIMESTAMP, other TIMESTAMP, k INT, v INT");
  private static final List<Source> SOURCES =
      List.of(
          new Source(
              "stamped", Grain.HOUR, null, "ts", "ts", "other", "date_trunc('HOUR', ts) same"),
          new Source("widened", Grain.HOUR, null, "ts", "ts"),
          new Source("wall", Grain.HOUR, null, "local", "CAST(ts AS TIMESTAMP_NTZ) local"),
          new Source(
              "text", Grain.HOUR, "yyyy-MM-dd HH", "hour", "date_format(ts, 'yyyy-MM-dd HH') hour"),
          new Source(
              "folders",
              Grain.HOUR,
              null,
              "y,m,dd,h",
              "year(ts) y",
              "date_format(ts, 'MM') m",
              "day(ts) dd",
              "hour(ts) h"),
          new Source("ahead", Grain.DAY, null, "day", "to_date(ts) day"),
          new Source("dated", Grain.DAY, null, "day", "to_date(ts) day"),
          new Source(
              "numbered", Grain.DAY, "yyyyMMdd", "n", "CAST(date_format(ts, 'yyyyMMdd') AS INT) n"),
          new Source("weekly", Grain.WEEK, null, "week", "trunc(ts, 'WEEK') week"));

  /** Clock changes, odd offsets, and partitions that cross a month or a year. */
  static List<SpanScene> all(boolean asInProduction) {
    return List.of(
        new SpanScene(
            Grain.DAY, "Europe/Berlin", "2024-03-30T00:00", asInProduction), // A day of 23 hours.
        new SpanScene(
            Grain.HOUR,
            "America/New_York",
            "2024-11-03T00:00",
            asInProduction), // 01:00 comes twice.
        new SpanScene(Grain.WEEK, "UTC", "2024-12-23T00:00", asInProduction),
        new SpanScene(
            Grain.MONTH,
            "America/Sao_Paulo",
            "2018-10-01T00:00",
            asInProduction), // A day without a midnight.
        new SpanScene(
            Grain.DAY, "America/Havana", "2024-11-02T00:00", asInProduction), // A day with two.
        new SpanScene(Grain.HOUR, "Asia/Kolkata", "2024-02-29T23:00", asInProduction),
        new SpanScene(Grain.QUARTER, "Pacific/Auckland", "2023-10-01T00:00", asInProduction),
        // Clocks go back by half an hour.
        new SpanScene(Grain.HOUR, "Australia/Lord_Howe", "2024-04-07T00:00", asInProduction));
  }

  private record Source(
      String name, Grain resolution, String format, String timeColumns, List<String> select) {
    Source(String name, Grain resolution, String format, String timeColumns, String... select) {
      this(name, resolution, format, timeColumns, List.of(select));
    }
  }

  private final Grain grain;
  private final ZoneId zone;
  private final List<Partition> partitions;
  private final Map<String, InputShape> shapes = new HashMap<>();
  private final Labels labels;
  private Path files;
  private final Map<Dataset<Row>, List<Row>> collected = new ConcurrentHashMap<>();
  private final SparkSession spark;
  private final Map<String, Dataset<Row>> frames = new HashMap<>();
  private final Map<List<Object>, Dataset<Row>> cuts = new ConcurrentHashMap<>();

  SpanScene(Grain grain, String zoneName, String start) {
    this(grain, zoneName, start, false);
  }

  /** {@code asInProduction} turns on adaptive execution, broadcast joins and code generation. */
  SpanScene(Grain grain, String zoneName, String start, boolean asInProduction) {
    this.grain = grain;
    this.zone = ZoneId.of(zoneName);
    this.spark = Shop.newSession(zone);
    // Most of a small query's time would go into starting jobs.
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "-1");
    spark.conf().set("spark.sql.maxSinglePartitionBytes", Long.MAX_VALUE);
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", "1");
    if (asInProduction) {
      Stream.of(
              "autoBroadcastJoinThreshold",
              "maxSinglePartitionBytes",
              "adaptive.enabled",
              "codegen.wholeStage",
              "codegen.factoryMode")
          .forEach(key -> spark.conf().unset("spark.sql." + key));
      spark.conf().set("spark.sql.shuffle.partitions", "3");
    }
    Partition first =
        Partition.containing(LocalDateTime.parse(start).atZone(zone).toInstant(), grain, zone);
    List<Partition> five = Stream.iterate(first, Partition::next).limit(5).toList();
    this.partitions = List.of(five.get(0), five.get(1), five.get(2), five.get(4));
    this.labels = new Labels(partitions);
    Random random = new Random(1);
    for (Source source : SOURCES) {
      Dataset<Row> rows =
          events(random, partitions.get(2 + random.nextInt(2)))
              .selectExpr(
                  Stream.concat(source.select().stream(), Stream.of("k", "v"))
                      .toArray(String[]::new));
      Reads reach = reachOf(source.name());
      add(
          source.name(),
          rows,
          new TimeShape(
              List.of(source.timeColumns().split(",", -1)),
              source.format(),
              source.resolution(),
              false,
              reach,
              !reach.equals(Reads.OWN_WINDOW) || !source.resolution().nestsIn(grain)));
    }
    add("dim", events(random, partitions.get(3)).where("v < 4").selectExpr("ts d", "k", "v"), null);
  }

  private Reads reachOf(String source) {
    Reach some =
        Reach.parse(
                switch (grain) {
                  case HOUR -> "2h";
                  case DAY -> "30h";
                  case WEEK -> "10d";
                  default -> "1mo";
                })
            .orElseThrow();
    return switch (source) {
      case "widened" -> new Reads(some, Reach.NONE);
      case "ahead" -> new Reads(Reach.NONE, some);
      default -> Reads.OWN_WINDOW;
    };
  }

  Grain grain() {
    return grain;
  }

  Query query(String sql) {
    return Queries.ofSql(spark, "revenue", sql, "sql/revenue.sql", 1, Map.of());
  }

  /** Empty for a query that is refused for reaching outside its window. */
  Optional<Batching> batching(Query query) {
    try {
      return Optional.of(
          query
              .analyse(
                  query.reads().stream().map(shapes::get).toList(),
                  new OutputShape("d", null, grain, zone, false))
              .batching());
    } catch (BackfillException refusal) {
      assertThat(refusal).hasMessageContaining("outside its window");
      return Optional.empty();
    }
  }

  List<InputShape> shapesOf(Query query) {
    return query.reads().stream().map(shapes::get).toList();
  }

  /** Whether or not the query would be refused for reaching outside its window. */
  Map<String, InputUse> uses(Query query) {
    List<InputShape> inputs = shapesOf(query);
    CatalystNode root =
        CatalystNode.analysed(
            query.evaluate(AnalysedPlan.emptyInputs(spark, inputs), partitions.get(0)));
    return spark.withActive(
        () ->
            InputUse.in(
                root, new AnalysedPlan(root, inputs, partitions.get(0), literal -> false), inputs));
  }

  List<Row> rowsOf(Dataset<Row> cut) {
    return collected.computeIfAbsent(cut, Dataset::collectAsList);
  }

  /** From now on its inputs are Parquet files. */
  void storeIn(Path folder) {
    files = folder;
  }

  SparkSession spark() {
    return spark;
  }

  Partition partition(int index) {
    return partitions.get(index);
  }

  /** What one partition sees of an input. */
  Dataset<Row> cut(String name, Partition partition) {
    return cut(name, List.of(partition));
  }

  /** The analysis under these {@code reads}, and no others. */
  Analysis analyse(Query query, Map<String, Reads> reads) {
    return query.analyse(
        query.reads().stream().map(name -> shape(name, reads)).toList(),
        new OutputShape("d", null, grain, zone, false));
  }

  private InputShape shape(String name, Map<String, Reads> reads) {
    InputShape stated = shapes.get(name);
    Map<String, Reads> own = Map.of(name, reads.getOrDefault(name, Reads.OWN_WINDOW));
    TimeShape time = Shop.reading(stated, own, grain).time();
    return new InputShape(name, stated.schema(), time, reads.containsKey(name));
  }

  /** Each partition's rows from inputs that are not cut at all. */
  List<String> overAllHistory(Query query) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    query.reads().forEach(name -> inputs.put(name, within(name, Windows.ALL)));
    boolean usesPartition = query.text().contains(":partition") || query.text().contains(":window");
    List<Row> once =
        usesPartition ? null : query.evaluate(inputs, partitions.get(0)).collectAsList();
    return partitions.stream()
        .flatMap(
            partition ->
                (usesPartition ? query.evaluate(inputs, partition).collectAsList() : once)
                    .stream()
                        .filter(row -> partition.equals(named(row)))
                        .map(row -> filed(partition, row)))
        .sorted()
        .toList();
  }

  /**
   * The rows that a run would store, in the way that the analysis chose; empty if it would stop.
   */
  Optional<List<String>> asRun(Query query, Map<String, Reads> reads, Analysis analysis) {
    // A row that is filed under another day stops the partition that holds it, wherever that is.
    boolean mayStray = query.text().contains("other d");
    List<Partition> run =
        mayStray
            ? Stream.iterate(partitions.get(0).previous(), Partition::next).limit(7).toList()
            : partitions;
    Function<List<Partition>, Map<String, Dataset<Row>>> inputs =
        some ->
            query.reads().stream()
                .collect(
                    toMap(
                        name -> name,
                        name -> {
                          TimeShape time = shape(name, reads).time();
                          return within(
                              name,
                              time == null
                                  ? Windows.ALL
                                  : Windows.of(some.stream().map(time::windowOf).toList()));
                        }));
    for (RowDay day : analysis.rowDays()) {
      String apart =
          new TimeColumn(List.of("filed"), TimeColumn.Kind.TIMESTAMP, null, zone).unitSql(grain)
              + " <> "
              + column(day.input()).unitSql(grain);
      if (!day.addTo(inputs.apply(run).get(day.input()), "filed").where(apart).isEmpty()) {
        return Optional.empty();
      }
    }

    List<Map.Entry<Partition, Row>> rows = new ArrayList<>();
    if (analysis.batching() instanceof Batching.Proved) {
      query
          .evaluate(inputs.apply(run), run.get(0))
          .collectAsList()
          .forEach(
              row -> rows.add(Map.entry(Objects.requireNonNullElse(named(row), run.get(0)), row)));
    } else if (analysis.batching() instanceof Batching.Labelled
        && !(query.text().matches(".*(UNION| ALL ).*") && query.text().contains(" s WHERE "))) {
      // Spark's optimiser may trip over a correlated subquery beside a UNION, which INTERSECT ALL
      // and EXCEPT ALL become too; a run then goes on per partition.
      Labels own = new Labels(run);
      Map<String, Dataset<Row>> paired = inputs.apply(run);
      paired.replaceAll(
          (name, cut) -> {
            TimeShape time = shape(name, reads).time();
            return time == null ? cut : own.pair(cut, column(name), time::windowOf);
          });
      query
          .evaluate(paired, own)
          .collectAsList()
          .forEach(row -> rows.add(Map.entry(labelOf(row), row)));
    } else {
      run.forEach(
          one ->
              query
                  .evaluate(inputs.apply(List.of(one)), one)
                  .collectAsList()
                  .forEach(row -> rows.add(Map.entry(one, row))));
    }
    if (!analysis.dropsStrayRows()
        && rows.stream()
            .anyMatch(
                row ->
                    named(row.getValue()) != null && !row.getKey().equals(named(row.getValue())))) {
      return Optional.empty();
    }
    // Rows without a day stop a run too, but the others must be right all the same.
    return Optional.of(
        rows.stream()
            .filter(
                row ->
                    partitions.contains(row.getKey()) && row.getKey().equals(named(row.getValue())))
            .map(row -> filed(row.getKey(), row.getValue()))
            .sorted()
            .toList());
  }

  private Partition named(Row row) {
    return row.isNullAt(0) ? null : Partition.containing(row.getInstant(0), grain, zone);
  }

  private Partition labelOf(Row row) {
    return Partition.containing(
        Instant.ofEpochSecond(Long.parseLong(row.getString(3))), grain, zone);
  }

  /** The query's rows over all partitions at once, each filed under the partition that it names. */
  List<String> asSpan(Query query) {
    return rows(query, partitions).stream().map(row -> filed(named(row), row)).sorted().toList();
  }

  Dataset<Row> labelledFrame(Query query) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    query.reads().forEach(name -> inputs.put(name, paired(name)));
    return query.evaluate(inputs, labels);
  }

  /** The labelled query's rows, each filed under its label. */
  List<String> labelled(Query query) {
    return labelledFrame(query).collectAsList().stream()
        .map(row -> filed(labelOf(row), row))
        .sorted()
        .toList();
  }

  /** The query's rows for each partition alone, each filed under the partition that gave it. */
  List<String> perPartition(Query query) {
    return partitions.stream()
        .flatMap(
            partition -> rows(query, List.of(partition)).stream().map(row -> filed(partition, row)))
        .sorted()
        .toList();
  }

  /** The same, without the rows that name another partition or none. */
  List<String> ownRows(Query query, boolean asSpan) {
    return (asSpan ? List.of(partitions) : partitions.stream().map(List::of).toList())
        .stream()
            .flatMap(
                some ->
                    rows(query, some).stream()
                        .filter(row -> named(row) != null && some.contains(named(row)))
                        .map(row -> filed(named(row), row)))
            .sorted()
            .toList();
  }

  /** Whether a partition whose windows hold no rows gives none. */
  boolean givesNothingFromNothing(Query query) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    query.reads().forEach(name -> inputs.put(name, cut(name, List.of())));
    return query.evaluate(inputs, partitions.get(0)).collectAsList().isEmpty();
  }

  @Override
  public String toString() {
    return grain.label() + "s in " + zone;
  }

  private static String filed(Partition partition, Row row) {
    return partition + " " + row.get(0) + " " + row.get(1) + " " + row.get(2);
  }

  private List<Row> rows(Query query, List<Partition> some) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    query.reads().forEach(name -> inputs.put(name, cut(name, some)));
    return query.evaluate(inputs, some.get(0)).collectAsList();
  }

  private Dataset<Row> paired(String name) {
    Dataset<Row> rows = cut(name, partitions);
    TimeShape time = shapes.get(name).time();
    return time == null
        ? rows
        : cuts.computeIfAbsent(
            List.of(name), key -> labels.pair(rows, column(name), time::windowOf));
  }

  private Dataset<Row> cut(String name, List<Partition> some) {
    TimeShape time = shapes.get(name).time();
    return within(
        name, time == null ? Windows.ALL : Windows.of(some.stream().map(time::windowOf).toList()));
  }

  private Dataset<Row> within(String name, Windows windows) {
    return cuts.computeIfAbsent(
        List.of(name, windows.list()),
        key -> {
          Dataset<Row> rows =
              windows.covers(Window.ALL)
                  ? frames.get(name)
                  : frames.get(name).where(column(name).withinSql(windows));
          if (files != null) {
            String path = files.resolve(UUID.randomUUID().toString()).toString();
            rows.coalesce(1).write().parquet(path);
            return spark.read().schema(rows.schema()).parquet(path);
          }
          return spark.createDataFrame(rows.collectAsList(), rows.schema()).coalesce(1);
        });
  }

  private TimeColumn column(String name) {
    InputShape input = shapes.get(name);
    return TimeColumns.in(
        input.schema(), input.time().columns(), input.time().format(), zone, name, "time-format");
  }

  private void add(String name, Dataset<Row> rows, TimeShape time) {
    frames.put(name, rows);
    shapes.put(name, new InputShape(name, rows.schema(), time, true));
  }

  /** Rows at both edges of each partition and inside it. */
  private Dataset<Row> events(Random random, Partition empty) {
    List<Instant> times = new ArrayList<>();
    Stream.iterate(partitions.get(0).previous(), Partition::next)
        .limit(7)
        .filter(partition -> !partition.equals(empty))
        .map(Partition::window)
        .forEach(
            window -> {
              times.addAll(List.of(window.start(), window.end().minusMillis(1)));
              random
                  .longs(3, window.start().getEpochSecond(), window.end().getEpochSecond())
                  .forEach(second -> times.add(Instant.ofEpochSecond(second)));
            });
    List<Row> rows =
        times.stream()
            .map(
                time ->
                    RowFactory.create(
                        time,
                        times.get(random.nextInt(times.size())),
                        random.nextInt(8) == 0 ? null : random.nextInt(3),
                        random.nextInt(10)))
            .toList();
    return spark.createDataFrame(rows, EVENTS);
  }
}
