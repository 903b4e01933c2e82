package dev.backfill.source;

import static dev.backfill.source.SourceFolder.rowsOn;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.TimeZone;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JdbcInputTest {
  private static final String URL = "jdbc:h2:mem:shop";

  /** New York's clocks skip 02:00 on the tenth of March. */
  @ParameterizedTest
  @ValueSource(strings = {"Asia/Tokyo", "America/New_York"})
  void aDayHasTheSameRowsInEveryMachineZone(String zone, @TempDir Path root) throws SQLException {
    TimeZone machine = TimeZone.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    try (Connection connection = DriverManager.getConnection(URL);
        Statement sql = connection.createStatement()) {
      sql.execute(
          """
          CREATE TABLE orders AS SELECT x AS n, TIME '02:30:00' AS opens,
            DATEADD(HOUR, x, TIMESTAMP '2024-03-10 00:30:00.123456') AS wall,
            DATEADD(HOUR, x, TIMESTAMP WITH TIME ZONE '2024-03-10 00:30:00+09:00') AS zoned
          FROM SYSTEM_RANGE(-48, 72)
          """);
      SourceFolder folder = new SourceFolder(root);
      String keys = "format = jdbc, table = orders, options.url = \"" + URL + "\", ";

      assertThat(
              rowsOn(
                  folder.open(keys + "time-column = wall, options.customSchema = \"n INT\""),
                  "03-10",
                  "count_if(hour(wall) = n)",
                  "count(*)",
                  "min(wall)",
                  "date_format(min(opens), 'HH:mm')"))
          .containsExactly("24=24=03-10T00:30:00.123456=02:30");
      assertThat(
              rowsOn(
                  folder.open(
                      keys + "time-column = zoned, schema = \"n INT, zoned TIMESTAMP_NTZ\""),
                  "03-10",
                  "count_if(hour(zoned) = n)",
                  "count(*)"))
          .containsExactly("24=24");
    } finally {
      TimeZone.setDefault(machine);
    }
  }
}
