package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Too long for CI. Run it with {@code mvn test -Dtest=TenMillionSegments}. */
class TenMillionSegments {
  @Test
  void aColumnWithTenMillionValuesIsSplitInOneGigabyte(@TempDir Path folder) throws Exception {
    Warehouse warehouse = SmallDriverTest.fiveMillionRowsToFix(folder);

    String printed =
        SmallDriverTest.runInOneGigabyte(
            folder, warehouse, SmallDriverTest.FIX, "diff fix --by name --top 1");

    assertThat(printed).containsSubsequence("By name", "CUSTOMER 0", "(all others)", "9,999,998");
  }
}
