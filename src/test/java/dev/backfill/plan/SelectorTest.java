package dev.backfill.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectorTest {
  private final List<String> notes = new ArrayList<>();

  private NavigableSet<Partition> select(Grain grain, Request.Builder request) {
    Pipeline pipeline =
        PipelineLoader.load(
            "/pipeline.conf",
            location ->
                "backfill { state = s, tables.t { path = t, partition-column = p, sql = \"SELECT 1\", grain = "
                    + grain
                    + " } }",
            List.of(),
            Map.of());
    TableModel table =
        new TableModel(pipeline.tables().get("t"), pipeline.zone(), "logic", null, List.of());
    return new Selector(
            List.of(table),
            pipeline.zone(),
            null,
            Instant.parse("2024-06-15T12:00:00Z"),
            request.build().selection(),
            notes)
        .select()
        .get("t");
  }

  @Test
  void flagsAreIntersectedAndAnOpenEndStopsAtTheLastClosedPartition() {
    assertThat(
            Partition.fold(
                select(
                    Grain.DAY,
                    Request.builder()
                        .range("2024-01-02", "2024-02")
                        .dates("2024-01", "2024-03-01")
                        .exclude("2024-01-10"))))
        .isEqualTo("2024-01-02..2024-01-09, 2024-01-11..2024-01-31");
    assertThat(Partition.fold(select(Grain.DAY, Request.builder().start("2024-06-13"))))
        .isEqualTo("2024-06-13..2024-06-14");
  }

  @ParameterizedTest
  @CsvSource({
    "2024-02-01, 2024-01-01, --start is after --end",
    "2024-06-01, 2024-06-16, in the future",
    "1900-01-01, 2024-01-01, 'the limit is 1,000,000'"
  })
  void aReversedFutureOrHugeRangeIsRefused(String start, String end, String cause) {
    assertThatThrownBy(() -> select(Grain.HOUR, Request.builder().range(start, end)))
        .isInstanceOf(BackfillException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void anEmptySelectionIsRefused() {
    assertThatThrownBy(
            () -> select(Grain.DAY, Request.builder().dates("2024-01-01").exclude("2024-01")))
        .hasMessageContaining("no partition is selected");
  }

  @Test
  void aRangeThatCutsAMonthOrAWeekIsWidened() {
    assertThat(
            Partition.fold(
                select(Grain.MONTH, Request.builder().range("2024-02-10", "2024-02-20"))))
        .isEqualTo("2024-02-01");
    assertThat(notes).singleElement().asString().contains("widened to whole months");
    assertThat(
            Partition.fold(select(Grain.WEEK, Request.builder().range("2023-12-30", "2024-01-01"))))
        .isEqualTo("2023-12-25..2024-01-01");
  }
}
