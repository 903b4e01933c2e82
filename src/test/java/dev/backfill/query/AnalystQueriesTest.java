package dev.backfill.query;

import static dev.backfill.testing.ShopData.ZONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.Layout;
import dev.backfill.rows.TimeColumns;
import dev.backfill.testing.AnalystQueries;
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
import org.junit.jupiter.api.Test;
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
    List<Source> sources = sourcesOf(query);
    Analysis analysis = analyse(example);
    assertThat(analysis.warnings()).isEmpty();

    Stream<Row> found;
    if (analysis.batching() instanceof Batching.Labelled) {
      Labels labels = new Labels(DAYS);
      Map<String, Dataset<Row>> inputs = cut(sources, reads, DAYS);
      sources.stream()
          .filter(source -> source.timeColumn() != null && !model(source, reads).readsAll())
          .forEach(
              source ->
                  inputs.compute(
                      source.name(),
                      (name, rows) ->
                          labels.pair(rows, time(source), model(source, reads)::windowOf)));
      Dataset<Row> labelled = query.evaluate(inputs, labels);
      found =
          (analysis.dropsStrayRows()
                  ? labelled.where("unix_seconds(timestamp(day)) = " + Layout.PARTITION)
                  : labelled)
              .drop(Layout.PARTITION).collectAsList().stream();
    } else {
      List<List<Partition>> batches =
          analysis.obstacle() == null ? List.of(DAYS) : DAYS.stream().map(List::of).toList();
      found =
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
                                      || batch.stream()
                                          .map(Partition::id)
                                          .anyMatch(row.get(0).toString()::equals)));
    }
    Stream<String> rows = found.map(row -> row.mkString(" "));
    assertThat(rows)
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            DAYS.stream()
                .map(day -> day.start().toLocalDate())
                .flatMap(day -> example.answer().apply(day).map(row -> day + " " + row))
                .toList());
  }

  @Test
  void allRunAsOneQuery() {
    assertThat(
            AnalystQueries.all().stream()
                .flatMap(example -> Stream.ofNullable(analyse(example).obstacle())))
        .isEmpty();
  }

  private static Analysis analyse(Example example) {
    Query query = Shop.query(example.sql(), ZONE);
    return query.analyse(
        sourcesOf(query).stream()
            .map(source -> shape(source, Shop.reads(example.reads())))
            .toList(),
        new OutputShape("day", null, Grain.DAY, ZONE, false));
  }

  private static List<Source> sourcesOf(Query query) {
    return ShopData.SOURCES.stream()
        .filter(source -> query.reads().contains(source.name()))
        .toList();
  }

  private static InputModel model(Source source, Map<String, Reads> reads) {
    Reads reach = reads.getOrDefault(source.name(), Reads.OWN_WINDOW);
    return new InputModel(
        source.name(), InputModel.Role.SOURCE, time(source).resolution(), reach, true, null);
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
        rows = rows.where(time(source).withinSql(model(source, reads).windowsOf(batch)));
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
