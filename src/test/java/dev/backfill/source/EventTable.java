package dev.backfill.source;

import dev.backfill.testing.TableLayer;
import io.delta.tables.DeltaTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Events as another job has written them, and what they mean, worked out without Spark. */
final class EventTable {
  /**
   * Four days each around a clock change: in Berlin, at midnight in Santiago, and in Los Angeles.
   */
  static final List<LocalDate> STRETCHES =
      List.of(LocalDate.of(2024, 3, 29), LocalDate.of(2024, 9, 6), LocalDate.of(2024, 11, 1));

  static final List<String> ZONES =
      List.of(
          "UTC",
          "Asia/Tokyo",
          "America/Los_Angeles",
          "Europe/Berlin",
          "America/Santiago",
          "Asia/Kathmandu");

  enum Folders {
    NONE,
    DATE,
    TEXT,
    TIMESTAMP,
    /** As delta-rs and older Spark jobs write it. */
    TIMESTAMP_WITHOUT_OFFSET,
    GENERATED
  }

  /** {@code local}: {@code ts} holds the writer's wall-clock time, and not an instant. */
  record Way(String format, Folders folders, boolean local) {
    static List<Way> all() {
      List<Way> ways = new ArrayList<>();
      for (String format : List.of("delta", "parquet", "csv")) {
        for (Folders folders : Folders.values()) {
          for (boolean local : List.of(false, true)) {
            boolean exists =
                switch (folders) {
                  case NONE, DATE, TEXT -> true;
                  case TIMESTAMP -> local || format.equals("delta");
                  case TIMESTAMP_WITHOUT_OFFSET -> !local && format.equals("delta");
                  case GENERATED -> format.equals("delta");
                };
            if (exists) {
              ways.add(new Way(format, folders, local));
            }
          }
        }
      }
      return ways;
    }
  }

  record Event(Instant at, long amount) {
    /** On a quarter of an hour, where every zone's days start, or a microsecond before it. */
    static Event random(Random random) {
      return new Event(
          STRETCHES
              .get(random.nextInt(STRETCHES.size()))
              .atStartOfDay(ZoneOffset.UTC)
              .toInstant()
              .plusSeconds(3600L * random.nextInt(4 * 24) + (random.nextInt(4) == 0 ? 900 : 0))
              .minusNanos(random.nextInt(4) == 0 ? 1000 : 0),
          1 + random.nextInt(1_000_000_000));
    }
  }

  final Way way;
  final ZoneId writerZone;
  final Path path;
  private final SparkSession writer;

  EventTable(Way way, ZoneId writerZone, Path path) {
    this.way = way;
    this.writerZone = writerZone;
    this.path = path;
    this.writer =
        TableLayer.writerIn(writerZone.getId(), way.folders() != Folders.TIMESTAMP_WITHOUT_OFFSET);
  }

  void append(List<Event> events) {
    if (way.folders() == Folders.GENERATED && !Files.exists(path)) {
      DeltaTable.create(writer)
          .location(path.toString())
          .addColumn("ts", timeType())
          .addColumn("amount", "BIGINT")
          .addColumn(
              DeltaTable.columnBuilder(writer, "d")
                  .dataType("DATE")
                  .generatedAlwaysAs("CAST(ts AS DATE)")
                  .build())
          .partitionedBy("d")
          .execute();
    }
    String[] folders =
        switch (way.folders()) {
          case NONE -> new String[0];
          case DATE, TEXT, GENERATED -> new String[] {"d"};
          case TIMESTAMP, TIMESTAMP_WITHOUT_OFFSET -> new String[] {"ts"};
        };
    writer
        .createDataFrame(events.stream().map(this::row).toList(), StructType.fromDDL(schema()))
        .coalesce(1)
        .write()
        .format(way.format())
        .options(
            way.format().equals("csv")
                ? Map.of(
                    "header", "true",
                    "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
                    "timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS")
                : Map.<String, String>of())
        .mode("append")
        .partitionBy(folders)
        .save(path.toString());
  }

  Row row(Event event) {
    LocalDateTime wall = LocalDateTime.ofInstant(event.at(), writerZone);
    LocalDate day = wall.toLocalDate();
    // Delta stores a partition value in its writer's repeated hour as the earlier one.
    Instant at =
        way.folders().name().startsWith("TIMESTAMP")
            ? wall.atZone(writerZone).toInstant()
            : event.at();
    return RowFactory.create(
        way.local() ? wall : at,
        event.amount(),
        way.folders() == Folders.TEXT ? day.format(DateTimeFormatter.BASIC_ISO_DATE) : day);
  }

  /** The rows of a Delta table of this kind, as its writer reads them. */
  List<Row> rowsAt(Path table) {
    return writer.read().format("delta").load(table.toString()).collectAsList();
  }

  String schema() {
    return "ts %s, amount BIGINT, d %s"
        .formatted(timeType(), way.folders() == Folders.TEXT ? "STRING" : "DATE");
  }

  /**
   * The day to which a pipeline in a zone must count an event, by the column {@code ts} or {@code
   * d}.
   */
  LocalDate dayOf(Event event, String column, ZoneId zone) {
    return LocalDate.ofInstant(event.at(), column.equals("d") || way.local() ? writerZone : zone);
  }

  private String timeType() {
    return way.local() ? "TIMESTAMP_NTZ" : "TIMESTAMP";
  }

  @Override
  public String toString() {
    return way + " written in " + writerZone;
  }
}
