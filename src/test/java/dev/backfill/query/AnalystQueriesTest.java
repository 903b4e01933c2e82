package dev.backfill.query;

import static dev.backfill.testing.ShopData.ZONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.TimeColumns;
import dev.backfill.testing.AnalystQueries.Example;
import dev.backfill.testing.ShopData;
import dev.backfill.testing.ShopData.Source;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AnalystQueriesTest {
  /** A day of 23 hours that ends a month, and the next. */
  private static final List<Partition> DAYS =
      Stream.of(LocalDate.of(2024, 3, 31), LocalDate.of(2024, 4, 1))
          .map(day -> new Partition(Grain.DAY, day.atStartOfDay(ZONE)))
          .toList();

  @ParameterizedTest
  @MethodSource("dev.backfill.testing.AnalystQueries#all")
  void anOrdinaryQueryIsAcceptedAndGivesWhatPlainJavaComputes(Example example) {
    Query query = Shop.query(example.sql(), ZONE);
    Map<String, Reads> reads = Shop.reads(example.reads());
    List<Source> sources =
        ShopData.SOURCES.stream().filter(source -> query.reads().contains(source.name())).toList();
    Analysis analysis =
        query.analyse(
            sources.stream().map(source -> shape(source, reads)).toList(),
            new OutputShape("day", null, Grain.DAY, ZONE, false));
    assertThat(analysis.warnings()).hasSize(example.warns() ? 1 : 0);

    List<List<Partition>> batches =
        analysis.obstacle() == null ? List.of(DAYS) : DAYS.stream().map(List::of).toList();
    Stream<String> rows =
        batches.stream()
            .flatMap(
                batch ->
                    query
                        .evaluate(cut(sources, reads, batch), batch.get(0))
                        .collectAsList()
                        .stream()
                        .filter(
                            row ->
                                !analysis.dropsStrayRows()
                                    || row.get(0).toString().equals(batch.get(0).id())))
            .map(row -> row.mkString(" "));
    assertThat(rows)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            DAYS.stream()
                .map(day -> day.start().toLocalDate())
                .flatMap(day -> example.answer().apply(day).map(row -> day + " " + row))
                .toList());
  }

  private static InputShape shape(Source source, Map<String, Reads> reads) {
    TimeShape time =
        source.timeColumn() == null
            ? null
            : new TimeShape(
                List.of(source.timeColumn()),
                null,
                time(source).resolution(),
                false,
                Reads.OWN_WINDOW,
                false);
    return Shop.reading(
        new InputShape(source.name(), source.schema(), time, false), reads, Grain.DAY);
  }

  private static Map<String, Dataset<Row>> cut(
      List<Source> sources, Map<String, Reads> reads, List<Partition> batch) {
    Map<String, Dataset<Row>> inputs = new HashMap<>();
    for (Source source : sources) {
      Dataset<Row> rows = Shop.session(ZONE).createDataFrame(source.rows(), source.schema());
      if (source.timeColumn() != null) {
        TimeColumn time = time(source);
        Reads reach = reads.getOrDefault(source.name(), Reads.OWN_WINDOW);
        InputModel input =
            new InputModel(
                source.name(), InputModel.Role.SOURCE, time.resolution(), reach, true, null);
        rows = rows.where(time.withinSql(input.windowsOf(batch)));
      }
      inputs.put(source.name(), rows);
    }
    return inputs;
  }

  private static TimeColumn time(Source source) {
    return TimeColumns.in(
        source.schema(), List.of(source.timeColumn()), null, ZONE, source.name(), "time-format");
  }
}
