package dev.backfill.service;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.util.Locale;
import java.util.TimeZone;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Isolated("changes the JVM's zone and locale")
@Tag("slow")
class MachineZoneTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"UTC, en-US", "Asia/Tokyo, tr-TR"})
  void theMachinesZoneAndLocaleChangeNothing(String zone, String locale) {
    Warehouse warehouse =
        CalendarTest.timestamped(
            folder,
            "America/Chicago",
            "SELECT * FROM VALUES (TIMESTAMP '2024-02-28 18:19:00 America/Chicago', 5), (TIMESTAMP '2024-03-01 00:19:00 America/Chicago', 7) AS t(at, amount)");
    TimeZone zoneBefore = TimeZone.getDefault();
    Locale localeBefore = Locale.getDefault();
    try {
      TimeZone.setDefault(TimeZone.getTimeZone(zone));
      Locale.setDefault(Locale.forLanguageTag(locale));
      warehouse.run(days("02-28", "03-01").batchSize(1));
    } finally {
      TimeZone.setDefault(zoneBefore);
      Locale.setDefault(localeBefore);
    }
    assertThat(warehouse.rows("revenue")).containsExactly("02-28=5", "03-01=7");
  }
}
