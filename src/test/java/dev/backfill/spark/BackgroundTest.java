package dev.backfill.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.testing.SharedSpark;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class BackgroundTest {
  @Test
  void workRunsInSparksPoolWithItsCallersSessionAndLabels() {
    for (String label : List.of("first", "second")) {
      SparkSession caller = SharedSpark.session().newSession();
      Supplier<List<Object>> context =
          () ->
              List.of(
                  SparkSession.active(),
                  caller.sparkContext().getLocalProperty("label"),
                  Thread.currentThread().getName());
      List<List<Object>> seen = new CopyOnWriteArrayList<>();

      caller.sparkContext().setLocalProperty("label", label);
      caller.withActive(
          () -> {
            Background.forEach(List.of(1), 1, item -> seen.add(context.get()));
            return seen.add(Background.await(Background.start(context)));
          });
      caller.sparkContext().setLocalProperty("label", null);

      assertThat(seen).hasSize(2).containsOnly(List.of(caller, label, "backfill-task-0"));
    }
  }
}
