package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Reads;
import dev.backfill.rows.TimeColumns;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/**
 * Three neighbouring partitions, and inputs with every form of time column that have rows in and
 * around them.
 */
final class SpanScene {
  private static final StructType EVENTS =
      StructType.fromDDL("ts TIMESTAMP, other TIMESTAMP, k INT, v INT");
  private static final List<Source> SOURCES =
      List.of(
          new Source("stamped", Grain.HOUR, null, "ts", "ts", "other"),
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
          new Source("dated", Grain.DAY, null, "day", "to_date(ts) day"),
          new Source(
              "numbered", Grain.DAY, "yyyyMMdd", "n", "CAST(date_format(ts, 'yyyyMMdd') AS INT) n"),
          new Source("weekly", Grain.WEEK, null, "week", "trunc(ts, 'WEEK') week"));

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
  private final Map<String, Dataset<Row>> frames = new HashMap<>();

  SpanScene(Grain grain, String zoneName, String start) {
    this.grain = grain;
    this.zone = ZoneId.of(zoneName);
    Partition first =
        Partition.containing(LocalDateTime.parse(start).atZone(zone).toInstant(), grain, zone);
    this.partitions = Stream.iterate(first, Partition::next).limit(3).toList();
    Random random = new Random(1);
    for (Source source : SOURCES) {
      Dataset<Row> rows =
          events(random)
              .selectExpr(
                  Stream.concat(source.select().stream(), Stream.of("k", "v"))
                      .toArray(String[]::new));
      TimeShape time =
          new TimeShape(
              List.of(source.timeColumns().split(",", -1)),
              source.format(),
              source.resolution(),
              false,
              Reads.OWN_WINDOW,
              source.name().equals("widened"));
      add(source.name(), rows, time);
    }
    add("dim", events(random).where("v < 4").selectExpr("ts d", "k", "v"), null);
  }

  Grain grain() {
    return grain;
  }

  Query query(String sql) {
    return Shop.query(sql, zone);
  }

  /** False also of a query that is refused for reaching outside its window. */
  boolean proves(Query query) {
    try {
      return query
              .analyse(
                  query.reads().stream().map(shapes::get).toList(),
                  new OutputShape("d", null, grain, zone, false))
              .obstacle()
          == null;
    } catch (BackfillException refusal) {
      assertThat(refusal).hasMessageContaining("outside its window");
      return false;
    }
  }

  /** The query's rows over all partitions at once, each filed under the partition that it names. */
  List<String> asSpan(Query query) {
    return rows(query, partitions.get(0).window().span(partitions.get(2).window())).stream()
        .map(
            row ->
                (row.isNullAt(0) ? null : Partition.containing(row.getInstant(0), grain, zone))
                    + " "
                    + row)
        .sorted()
        .toList();
  }

  /** The query's rows for each partition alone, each filed under the partition that gave it. */
  List<String> perPartition(Query query) {
    return partitions.stream()
        .flatMap(
            partition -> rows(query, partition.window()).stream().map(row -> partition + " " + row))
        .sorted()
        .toList();
  }

  @Override
  public String toString() {
    return grain.label() + "s in " + zone;
  }

  private List<Row> rows(Query query, Window window) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    query.reads().forEach(name -> inputs.put(name, cut(name, window)));
    return query.evaluate(inputs, partitions.get(0)).collectAsList();
  }

  private Dataset<Row> cut(String name, Window window) {
    Dataset<Row> rows = frames.get(name);
    TimeShape time = shapes.get(name).time();
    if (time == null) {
      return rows;
    }
    Window reach =
        time.widened()
            ? Partition.containing(window.start(), grain, zone).previous().window().span(window)
            : window;
    TimeColumn column =
        TimeColumns.in(rows.schema(), time.columns(), time.format(), zone, name, "time-format");
    return rows.where(
        column.withinSql(Windows.of(List.of(reach.widenedTo(time.resolution(), zone)))));
  }

  private void add(String name, Dataset<Row> rows, TimeShape time) {
    frames.put(name, rows);
    shapes.put(name, new InputShape(name, rows.schema(), time, true));
  }

  /** Rows at both edges of each partition and inside it. */
  private Dataset<Row> events(Random random) {
    List<Instant> times = new ArrayList<>();
    Stream.iterate(partitions.get(0).previous(), Partition::next)
        .limit(5)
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
    return Shop.session(zone).createDataFrame(rows, EVENTS);
  }
}
