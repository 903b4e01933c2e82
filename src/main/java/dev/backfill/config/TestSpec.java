package dev.backfill.config;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tests}.
 *
 * @param given by input
 */
public record TestSpec(
    String name, String table, Partition partition, Map<String, Rows> given, Rows expect) {

  /**
   * Rows as the file has them, or the CSV file that holds them.
   *
   * @param key where they stand, for messages
   * @param rows objects whose single values are all text, as written
   */
  public record Rows(String key, List<JsonNode> rows, @Nullable String file) {}
}
