package dev.backfill.ledger;

import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.config.Secrets;
import dev.backfill.config.TableSpec;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What it takes, besides its SQL, to compute a table again as a backfill did.
 *
 * @param vars those that the SQL names, without secrets, each as {@code Type:value}
 * @param schema as the pipeline file declared it
 * @param columns those that the table had, or was given
 */
public record Definition(
    Map<String, String> vars,
    Map<String, Reads> reads,
    @Nullable String schema,
    List<String> columns) {
  public static Definition of(
      Pipeline pipeline, TableSpec table, String sql, List<String> columns) {
    Map<String, String> vars = new TreeMap<>();
    pipeline
        .vars()
        .forEach(
            (name, value) -> {
              String text = value.toString();
              if (sql.contains(name)
                  && !Secrets.isSecretKey("vars." + name)
                  && pipeline.redact(text).equals(text)) {
                vars.put(name, value.getClass().getSimpleName() + ":" + text);
              }
            });
    return new Definition(vars, table.reads(), table.schema(), columns);
  }

  /** As {@link Pipeline#vars} has them. */
  public Map<String, Object> values() {
    Map<String, Object> values = new TreeMap<>();
    vars.forEach(
        (name, stored) -> {
          String[] parts = stored.split(":", 2);
          values.put(
              name,
              switch (parts[0]) {
                case "Boolean" -> Boolean.valueOf(parts[1]);
                case "Integer" -> Integer.valueOf(parts[1]);
                case "Long" -> Long.valueOf(parts[1]);
                case "BigDecimal" -> new BigDecimal(parts[1]);
                default -> parts[1];
              });
        });
    return values;
  }
}
