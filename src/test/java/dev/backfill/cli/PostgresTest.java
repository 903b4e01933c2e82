package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Shell;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A JDBC source on the PostgreSQL that .ci/run starts. */
@Tag("long")
class PostgresTest {
  private static final String URL = System.getenv("BACKFILL_TEST_JDBC_URL");
  private static final String USER = System.getenv("BACKFILL_TEST_JDBC_USER");
  private static final String PASSWORD = System.getenv("BACKFILL_TEST_JDBC_PASSWORD");

  @TempDir Path folder;
  private final StringBuilder printed = new StringBuilder();

  private Shell.Ending backfill(String command, String password) {
    Shell.Ending ending =
        new Shell(SharedSpark::session, Map.of("DB_PASSWORD", password))
            .run(command + " --verbose --config '" + folder.resolve("shop.conf") + "'");
    printed.append(ending);
    return ending;
  }

  private JsonNode succeed(String command) throws IOException {
    Shell.Ending ending = backfill(command + " --json", PASSWORD);
    assertThat(ending.exitCode()).as("%s", ending).isZero();
    return ending.json();
  }

  @Test
  void theWindowGoesToTheDatabaseAndThePasswordNowhere() throws Exception {
    Warehouse warehouse = new Warehouse(folder);
    // 1 / (2 - 2) fails in the database if it ever reads December's row.
    try (Connection connection = DriverManager.getConnection(URL, USER, PASSWORD);
        Statement sql = connection.createStatement()) {
      sql.execute(
          """
          DROP SCHEMA IF EXISTS shop CASCADE; CREATE SCHEMA shop;
          CREATE TABLE shop.raw ("Ordered At" timestamptz, amount numeric(10,2), poison int);
          INSERT INTO shop.raw VALUES ('2024-01-01 05:59:59Z', 1, 1), ('2024-01-01 06:00Z', 10, 1), ('2024-01-03 05:59:59Z', 20, 1), ('2024-01-03 12:00Z', 30, 1), (NULL, 5, 1), ('2023-12-01 12:00Z', 7, 2);
          CREATE VIEW shop.orders AS SELECT "Ordered At", amount, 1 / (2 - poison) AS poison, pg_backend_pid() AS connection FROM shop.raw
          """);
      warehouse.write(
          "shop.conf",
          """
          backfill {
            time-zone = "America/Chicago", state = state
            sources.orders {
              format = jdbc, time-column = "Ordered At", max-connections = 2
              options { url = "%s?password="${DB_PASSWORD}, user = %s, dbtable = shop.orders }
            }
            tables.revenue {
              path = revenue, partition-column = day, rolling = 2
              sql = "SELECT to_date(`Ordered At`) AS day, sum(amount * poison) AS total FROM orders GROUP BY 1"
            }
            tables.connections {
              path = connections, partition-column = day
              sql = "SELECT to_date(`Ordered At`) AS day, connection FROM orders"
            }
          }
          """
              .formatted(URL, USER));

      assertThat(
              succeed("run --start 2024-01-01 --end 2024-01-03 --as-of 2024-01-04 --id first")
                  .toString())
          .contains("1 row with a NULL time");
      assertThat(warehouse.rows("revenue"))
          .containsExactly("01-01=10.00", "01-02=20.00", "01-03=30.00");
      assertThat(Rows.of(warehouse.query("SELECT count(DISTINCT connection) FROM @connections")))
          .containsExactly("2");

      sql.execute("UPDATE shop.raw SET amount = amount + 1");
      assertThat(succeed("run --table revenue --as-of 2024-01-05").findValuesAsText("reason"))
          .containsExactly("rolling", "missing");
      assertThat(warehouse.rows("revenue"))
          .containsExactly("01-01=10.00", "01-02=20.00", "01-03=31.00");
    }

    assertThat(backfill("run --table revenue --dates 2023-12-01", PASSWORD).out())
        .contains("division by zero");
    assertThat(backfill("plan --dates 2024-01-01", PASSWORD).out()).contains("cannot tell");
    assertThat(backfill("plan --dates 2024-01-01", PASSWORD + "-old").err())
        .contains("password authentication failed");
    assertThat(
            backfill("report first --html '" + folder.resolve("report.html") + "'", PASSWORD)
                .exitCode())
        .isZero();

    assertThat(printed).doesNotContain(PASSWORD);
    assertThat(warehouse.rows("state/progress"))
        .isNotEmpty()
        .noneMatch(row -> row.contains(PASSWORD));
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(new String(Files.readAllBytes(file), UTF_8))
            .as("%s", file)
            .doesNotContain(PASSWORD);
      }
    }
  }
}
