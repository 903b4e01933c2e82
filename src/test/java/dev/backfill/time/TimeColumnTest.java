package dev.backfill.time;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.rows.TimeColumns;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.SharedSpark;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimeColumnTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          America/Santiago | 2024-09-08 | TIMESTAMP_NTZ '2024-09-08 00:30:00' |
          America/Santiago | 2024-09-08 | '2024-09-08 00'                     | yyyy-MM-dd HH
          America/Santiago | 2024-09-08 | 2024090800L                         | yyyyMMddHH
          Asia/Dhaka       | 2009-06-20 | TIMESTAMP_NTZ '2009-06-19 23:30:00' |
          """)
  void aTimeThatClocksSkipAtMidnightLiesInTheFirstHourOfItsDay(
      ZoneId zone, LocalDate day, String value, String format) {
    Dataset<Row> rows =
        PinnedSession.from(SharedSpark.session(), zone)
            .sql("SELECT explode(array(" + value + ")) AS at");
    TimeColumn time = TimeColumns.in(rows.schema(), List.of("at"), format, zone, "", "");
    Partition first = new Partition(Grain.HOUR, day.atStartOfDay(zone));

    for (Partition hour : List.of(first.previous(), first)) {
      Windows windows = Windows.covering(List.of(hour));
      assertThat(
              List.of(
                  time.scanSql(windows), time.withinSql(windows), time.withinInAnyZoneSql(windows)))
          .allSatisfy(
              sql ->
                  assertThat(rows.where(sql).collectAsList())
                      .as(sql)
                      .hasSize(hour.equals(first) ? 1 : 0));
    }
  }
}
