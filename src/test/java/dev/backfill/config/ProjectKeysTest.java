package dev.backfill.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.testing.Models;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The keys for views, whole tables, tests and environments. */
class ProjectKeysTest {
  private static final String BASE =
      """
      sources.orders { path = raw/orders, time-column = day }
      tables.revenue { path = wh/revenue, partition-column = day, sql = x }
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      environments.dev.root = wh                                   | environments.dev.root (/wh) overlaps the table revenue (/wh/revenue)
      environments.dev.root = wh/revenue/dev                       | overlaps the table revenue
      environments.dev.root = state/dev                            | overlaps the state
      environments.dev.root = raw                                  | overlaps the source orders
      environments { a.root = dev, b.root = dev/b }                | overlaps the environment a
      environments.dev {}                                          | environments.dev.root is missing
      views.orders.sql = x                                         | has the name of a source or table
      views.v {}                                                   | views.v.sql is missing
      tables.revenue.grain = none                                  | partition-column does not apply with grain = none
      tables.w { path = w, grain = none, sql = x, rolling = 3 }    | rolling does not apply with grain = none
      tables.w { path = w, grain = none, sql = x }, tables.revenue.reads.w.before = 1d | names no view, no table with partitions
      sources.orders.arrives-within = all                          | must be a duration such as 6h or 2d
      sources.s { path = s, arrives-within = 6h }                  | arrives-within needs a time-column
      tables.revenue.rolling = some                                | or all
      tables.revenue.checks.accepted-values.c = []                 | so that no row could pass
      tables.revenue.checks { min-rows = 1, sql.min-rows = x }     | has the name of a built-in check
      tests.t { table = revenu, partition = 2024-01-01, expect = [] } | names no table; the nearest is revenue
      tests.t { table = revenue, expect = [] }                     | tests.t.partition is missing
      tests.t { table = revenue, partition = 2024-01, expect = [] } | must be one day
      tests.t { table = revenue, partition = 2024-01-01 }          | tests.t.expect is missing
      tests.t { table = revenue, partition = 2024-01-01, expect = [1] } | must list rows
      """)
  void aMistakeIsNamed(String keys, String message) {
    assertThatThrownBy(() -> Models.pipeline(BASE + keys)).hasMessageContaining(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"key", "not-null", "unique", "max-change", "Min-Rows", "accepted-values"})
  void aSqlCheckMayNotBeNamedLikeABuiltInOne(String name) {
    assertThatThrownBy(() -> Models.pipeline(BASE + "tables.revenue.checks.sql." + name + " = x"))
        .hasMessageContainingAll(
            "Cannot use the pipeline file",
            "Cause: ",
            "checks.sql." + name + " has the name of a built-in check",
            "rename it",
            "Fix: ");
  }

  @Test
  void anEnvironmentHoldsTheStateAndEveryTable() {
    Pipeline production =
        Models.pipeline(
            BASE
                + "tables.named { table = c.d.t, grain = none, sql = x }, environments.Dev.root = \"s3a://b/dev/\"");

    Pipeline dev = production.in("DEV");

    assertThat(dev.state()).isEqualTo("s3a://b/dev/_backfill");
    assertThat(dev.tables().values())
        .map(table -> table.location() + " " + table.production())
        .containsExactly("s3a://b/dev/revenue /wh/revenue", "s3a://b/dev/named c.d.t");
    assertThatThrownBy(() -> production.in("deb")).hasMessageContaining("the nearest is dev");
  }

  @ParameterizedTest
  @CsvSource({
    "pubilsh,publish",
    "stats,status",
    "udno,undo",
    "Partition_Column,partition-column",
    "sqlfile,sql-file",
    "deploy,",
    "lint,",
    "xyz,",
    "materialized,"
  })
  void theNearestNameIsOfferedOnlyWhenItIsNear(String typed, String nearest) {
    assertThat(
            Spelling.nearest(
                    typed,
                    List.of(
                        "publish",
                        "status",
                        "undo",
                        "clean",
                        "plan",
                        "run",
                        "partition-column",
                        "sql",
                        "sql-file"))
                .orElse(null))
        .isEqualTo(nearest);
  }
}
