package dev.backfill.bind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.config.PipelineLoader;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PipelineKeyTest {
  private static final String FILE =
      """
      backfill {
        state = state
        sources.orders { path = orders, format = parquet, time-column = day, options.password = "%s" }
        tables.revenue { path = revenue, partition-column = day, sql = "SELECT * FROM orders" }
      }
      """;

  @Test
  void sqlSettingsCountButNoPasswordDoes() throws IOException {
    String key = keyOf("first", Map.of());

    assertThat(keyOf("first", Map.of("spark.sql.extensions", "my.Rules"))).isNotEqualTo(key);
    assertThat(keyOf("second", Map.of("spark.hadoop.fs.s3a.secret.key", "third"))).isEqualTo(key);
  }

  private static String keyOf(String password, Map<String, String> settings) throws IOException {
    return PipelineKey.of(
        PipelineLoader.load(
            "/pipeline.conf", location -> FILE.formatted(password), List.of(), Map.of()),
        settings);
  }
}
