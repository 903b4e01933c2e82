package dev.backfill.console.page;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ProjectGraphTest {
  @Test
  void twoHundredNodesComeAfterTheirInputsAndFitAPhone() {
    Random random = new Random(1);
    Map<String, Set<String>> reads = new HashMap<>();
    for (int i = 0; i < 200; i++) {
      reads.put(
          "t" + i,
          i < 10 ? Set.of() : random.ints(3, 0, i).mapToObj(input -> "t" + input).collect(toSet()));
    }
    List<ProjectGraph.Row> rows = ProjectGraph.of(List.copyOf(reads.keySet()), reads);

    Map<String, Integer> above = new HashMap<>();
    for (ProjectGraph.Row row : rows) {
      assertThat(row.reads()).containsExactlyInAnyOrderElementsOf(reads.get(row.name()));
      assertThat(row.joining()).isEqualTo(row.reads().stream().map(above::get).toList());
      assertThat(row.width()).isLessThan(360 / 3);
      above.put(row.name(), row.x());
    }
    assertThat(above).hasSize(200);
  }

  @Test
  void aTableThatReadsItselfOrACycleStillEnds() {
    assertThat(ProjectGraph.of(List.of("a", "b"), Map.of("a", Set.of("a", "b"), "b", Set.of("a"))))
        .map(ProjectGraph.Row::name)
        .containsExactly("b", "a");
  }
}
