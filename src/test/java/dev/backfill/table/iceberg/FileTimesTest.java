package dev.backfill.table.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.DateTimeUtil;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A file's window must hold its row, or a late row would be missed. No Spark is started. */
class FileTimesTest {
  private static final List<ZoneId> ZONES =
      Stream.of("UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kolkata", "Europe/Berlin")
          .map(ZoneId::of)
          .toList();

  @ParameterizedTest
  @CsvSource({
    "DATE, identity day month year bucket",
    "TIMESTAMP, identity hour day month year bucket",
    "LOCAL_TIMESTAMP, identity hour day month year bucket",
    "TEXT, identity bucket",
    "INTEGER, identity bucket"
  })
  void aRowLiesInItsFilesWindowWhichIsNarrowWhereTheFileTells(
      TimeColumn.Kind kind, String transforms) {
    Random random = new Random(15);
    for (int i = 0; i < 2000; i++) {
      ZoneId zone = ZONES.get(random.nextInt(ZONES.size()));
      // From 1960 on, since units before 1970 are negative.
      ZonedDateTime at =
          Instant.ofEpochSecond(random.nextLong(-315_619_200L, 1_900_000_000L)).atZone(zone);
      String transform = transforms.split(" ", -1)[i % transforms.split(" ", -1).length];
      boolean hasStatistics = random.nextBoolean();
      Schema schema = new Schema(Types.NestedField.optional(1, "t", typeOf(kind)));
      Record row = GenericRecord.create(schema).copy("t", valueOf(kind, at));
      PartitionSpec spec = specOf(schema, transform);
      boolean isFormatted = kind == TimeColumn.Kind.TEXT || kind == TimeColumn.Kind.INTEGER;
      FileTimes times =
          new FileTimes(
              schema,
              new TimeColumn(
                  List.of("T"), kind, isFormatted ? new TimeFormat("yyyyMMdd") : null, zone));

      Window window = times.windowOf(fileOf(row, spec, hasStatistics), spec);

      String story = "%s by %s, statistics: %s".formatted(at, transform, hasStatistics);
      Instant intended =
          kind == TimeColumn.Kind.LOCAL_TIMESTAMP
              ? at.toLocalDateTime().atZone(zone).toInstant()
              : at.toInstant();
      assertThat(window.contains(intended)).as(story).isTrue();
      assertThat(
              new Evaluator(
                      schema.asStruct(),
                      times.around(new Window(intended, intended.plusSeconds(1))))
                  .eval(row))
          .as(story)
          .isTrue();
      if (hasStatistics || transform.matches("identity|hour|day")) {
        assertThat(Duration.between(window.start(), window.end()))
            .as(story)
            .isLessThan(Duration.ofHours(49));
      }
    }
  }

  private static Type typeOf(TimeColumn.Kind kind) {
    return switch (kind) {
      case DATE -> Types.DateType.get();
      case TIMESTAMP -> Types.TimestampType.withZone();
      case LOCAL_TIMESTAMP -> Types.TimestampType.withoutZone();
      case TEXT -> Types.StringType.get();
      case INTEGER, FOLDERS -> Types.IntegerType.get();
    };
  }

  private static Object valueOf(TimeColumn.Kind kind, ZonedDateTime at) {
    String digits = at.toLocalDate().toString().replace("-", "");
    return switch (kind) {
      case DATE -> DateTimeUtil.daysFromDate(at.toLocalDate());
      case TIMESTAMP -> DateTimeUtil.microsFromInstant(at.toInstant());
      case LOCAL_TIMESTAMP -> DateTimeUtil.microsFromTimestamp(at.toLocalDateTime());
      case TEXT -> digits;
      case INTEGER, FOLDERS -> Integer.valueOf(digits);
    };
  }

  private static PartitionSpec specOf(Schema schema, String transform) {
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    return (switch (transform) {
          case "identity" -> spec.identity("t");
          case "hour" -> spec.hour("t");
          case "day" -> spec.day("t");
          case "month" -> spec.month("t");
          case "year" -> spec.year("t");
          default -> spec.bucket("t", 4);
        })
        .build();
  }

  private static DataFile fileOf(Record row, PartitionSpec spec, boolean hasStatistics) {
    PartitionKey partition = new PartitionKey(spec, spec.schema());
    partition.partition(row);
    Map<Integer, ByteBuffer> bounds =
        hasStatistics
            ? Map.of(1, Conversions.toByteBuffer(spec.schema().findType(1), row.get(0)))
            : Map.of();
    return DataFiles.builder(spec)
        .withPath("/one.parquet")
        .withFileSizeInBytes(1)
        .withPartition(partition)
        .withMetrics(new Metrics(1L, null, null, null, null, bounds, bounds))
        .build();
  }
}
