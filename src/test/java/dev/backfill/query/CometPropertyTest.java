package dev.backfill.query;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.Background;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.Rows;
import dev.backfill.time.Partition;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;

/** Random queries over Parquet files give the same rows in Comet's session as in Spark's. */
@Tag("long")
@EnabledIf("dev.backfill.launch.TestSessions#hasComet")
class CometPropertyTest {
  @Test
  void cometGivesWhatSparkGives(@TempDir Path folder) {
    List<SpanScene> scenes = SpanScene.all(true);
    scenes.forEach(scene -> scene.storeIn(folder.resolve(UUID.randomUUID().toString())));
    Map<String, Long> ways = new ConcurrentSkipListMap<>();
    int count = Integer.getInteger("queries", 100);
    Background.forEach(
        IntStream.range(0, count).boxed().toList(),
        2,
        seed -> {
          SpanScene scene = scenes.get(seed % scenes.size());
          Query query = scene.query(RandomQueries.generate(seed, scene.grain()));
          Partition partition = scene.partition(0);
          Dataset<Row> rows =
              scene.batching(query).orElse(null) instanceof Batching.Labelled
                      && seed % 3 > 0
                      && !query.text().contains("UNION")
                  ? scene.labelledFrame(query)
                  : query.evaluate(
                      query.reads().stream()
                          .collect(toMap(name -> name, name -> scene.cut(name, partition))),
                      partition);
          NativeQueries comet =
              new NativeQueries(PinnedSession.withComet(scene.spark()).orElseThrow());
          List<String> found =
              comet.run(
                  rows,
                  frame -> {
                    List<String> lines = Rows.of(frame);
                    ways.merge(
                        frame.queryExecution().executedPlan().toString().contains("CometNativeScan")
                            ? "native"
                            : "by Spark",
                        1L,
                        Long::sum);
                    return lines;
                  });
          assertThat(found)
              .as("seed %d, %s: %s", seed, scene, query.text())
              .isEqualTo(Rows.of(rows));
        });
    System.out.println(ways);
    assertThat(ways.get("native")).isGreaterThan(count / 2L);
  }
}
