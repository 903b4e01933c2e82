package dev.backfill.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.backfill.testing.SharedSpark;
import java.util.List;
import org.junit.jupiter.api.Test;

class SqlFunctionsTest {
  @Test
  void theBodyOfEveryFunctionThatAQueryReachesCountsButItsLayoutDoesNot() {
    assumeFalse(
        SharedSpark.session().version().startsWith("3."), "SQL functions came with Spark 4");
    define("inner_rate(x INT, y INT DEFAULT 1) RETURNS INT RETURN x * 2 + y");
    define("outer_rate(x INT) RETURNS INT RETURN inner_rate(x) + 1");
    define("rate_rows() RETURNS TABLE (r INT) RETURN SELECT 1");
    List<String> first = functions();
    assertThat(first).hasSize(3);

    define(
        "inner_rate(x INT, y INT DEFAULT 1) RETURNS INT COMMENT 'new' RETURN x*2 /* same */ + y");
    assertThat(functions()).isEqualTo(first);

    define("inner_rate(x INT, y INT DEFAULT 1) RETURNS INT RETURN x * 3 + y");
    List<String> newBody = functions();
    define("inner_rate(x INT, y INT DEFAULT 2) RETURNS INT RETURN x * 3 + y");
    List<String> newDefault = functions();
    define("rate_rows() RETURNS TABLE (r INT) RETURN SELECT 2");
    assertThat(List.of(first, newBody, newDefault, functions())).doesNotHaveDuplicates();
  }

  private static void define(String function) {
    Shop.session(Shop.UTC).sql("CREATE OR REPLACE FUNCTION " + function);
  }

  private static List<String> functions() {
    return Shop.analyse("SELECT day d, outer_rate(amount) * r x FROM refunds, rate_rows()")
        .functions();
  }
}
