package dev.backfill.query;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class NestingTest {
  private static final int DEEP = 3_000;

  static Stream<String> tooDeep() {
    return Stream.of(
        select("(".repeat(DEEP) + "1" + ")".repeat(DEEP)),
        select("CASE WHEN true THEN ".repeat(DEEP) + "1" + " END".repeat(DEEP)),
        select("amount" + " + 1".repeat(DEEP)),
        select("NOT ".repeat(DEEP) + "true"),
        select("CAST(NULL AS " + "ARRAY<".repeat(DEEP) + "INT" + " >".repeat(DEEP) + ")"),
        select("1") + (" UNION ALL " + select("1")).repeat(DEEP),
        IntStream.range(0, DEEP)
            .mapToObj(n -> "c%d AS (SELECT * FROM c%d)".formatted(n + 1, n))
            .collect(joining(", ", "WITH c0 AS (" + select("1") + "), ", " TABLE c" + DEEP)));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("tooDeep")
  void sqlNestedThousandsDeepIsRefusedWithTheLimit(String sql) {
    assertThatThrownBy(() -> Shop.query(sql))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll("nested too deeply", "200 brackets", "500 levels")
        .satisfies(refusal -> assertThat(refusal.getMessage()).hasSizeLessThan(1_000));
  }

  @Test
  void longListsAreNotDeep() {
    String list = IntStream.range(0, 600).mapToObj(String::valueOf).collect(joining(", "));
    String chain = IntStream.range(0, 600).mapToObj(n -> "amount = " + n).collect(joining(" OR "));
    assertThat(Shop.analyse(select("amount IN (" + list + ") AND (" + chain + ")")).obstacle())
        .isNull();
  }

  private static String select(String value) {
    return "SELECT day d, " + value + " AS x FROM refunds";
  }
}
