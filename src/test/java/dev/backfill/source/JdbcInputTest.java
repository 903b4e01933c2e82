package dev.backfill.source;

import static dev.backfill.source.SourceFolder.rowsOn;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** Each table has a row an hour around the tenth of March, when New York's clocks skip 02:00. */
@Isolated("changes the JVM's zone")
class JdbcInputTest {
  private static final String H2 = "jdbc:h2:mem:shop";

  @TempDir Path root;

  @Test
  void aDayHasTheSameRowsInEveryMachineZone() throws SQLException {
    assertLocalTimesStay(
        H2,
        """
        CREATE TABLE hourly AS SELECT x AS n, DATEADD(HOUR, x, TIMESTAMP '2024-03-10 00:30:00.123456') AS wall
        FROM SYSTEM_RANGE(-48, 72)
        """);
  }

  @Test
  @Tag("long")
  void soItHasInPostgres() throws SQLException {
    assertLocalTimesStay(
        "%s?user=%s&password=%s"
            .formatted(
                System.getenv("BACKFILL_TEST_JDBC_URL"),
                System.getenv("BACKFILL_TEST_JDBC_USER"),
                System.getenv("BACKFILL_TEST_JDBC_PASSWORD")),
        """
        DROP TABLE IF EXISTS hourly;
        CREATE TABLE hourly AS SELECT n, TIMESTAMP '2024-03-10 00:30:00.123456' + n * INTERVAL '1 hour' AS wall
        FROM generate_series(-48, 72) AS n
        """);
  }

  @Test
  void instantsThatAreDeclaredAsLocalTimesFillThePipelinesDay() throws SQLException {
    try (Connection connection = DriverManager.getConnection(H2);
        Statement sql = connection.createStatement()) {
      sql.execute(
          """
          CREATE TABLE hourly AS SELECT x AS n, TIME '02:30:00' AS opens,
            DATEADD(HOUR, x, TIMESTAMP WITH TIME ZONE '2024-03-10 00:30:00+09:00') AS zoned
          FROM SYSTEM_RANGE(-48, 72)
          """);
      Input input =
          open(
              H2,
              "time-column = zoned, schema = \"n INT, zoned TIMESTAMP_NTZ, opens TIMESTAMP_NTZ\"");
      assertThat(rowsOn(input, "03-10", "count_if(hour(zoned) = n)", "count(*)", "min(opens)"))
          .containsExactly("24=24=1970-01-01T02:30");
    }
  }

  private void assertLocalTimesStay(String url, String createTable) throws SQLException {
    TimeZone machine = TimeZone.getDefault();
    try (Connection connection = DriverManager.getConnection(url);
        Statement sql = connection.createStatement()) {
      sql.execute(createTable);
      for (String zone : List.of("Asia/Tokyo", "America/New_York")) {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        Input input = open(url, "time-column = wall, options.customSchema = \"n INT\"");
        assertThat(rowsOn(input, "03-10", "count_if(hour(wall) = n)", "count(*)", "min(wall)"))
            .as(zone)
            .containsExactly("24=24=03-10T00:30:00.123456");
      }
    } finally {
      TimeZone.setDefault(machine);
    }
  }

  private Input open(String url, String keys) {
    return new SourceFolder(root)
        .open("format = jdbc, table = hourly, options.url = \"" + url + "\", " + keys);
  }
}
