package dev.backfill.config;

import dev.backfill.time.Reach;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code sources}.
 *
 * @param format in lower case
 * @param schema as DDL; always present for CSV and JSON
 * @param timeColumns empty for a source that is read whole
 * @param arrivesWithin how long after a partition's end its first row may take
 * @param dateOrder {@code day-first} or {@code month-first}
 * @param maxConnections the most that a JDBC source opens at once
 */
public record SourceSpec(
    String name,
    String format,
    Location location,
    @Nullable String schema,
    List<String> timeColumns,
    @Nullable String timeFormat,
    @Nullable Reach retention,
    @Nullable Reach arrivesWithin,
    Map<String, String> options,
    @Nullable String dateOrder,
    @Nullable Character decimalSeparator,
    int maxConnections) {
  public SourceSpec withOptions(Map<String, String> newOptions) {
    return new SourceSpec(
        name,
        format,
        location,
        schema,
        timeColumns,
        timeFormat,
        retention,
        arrivesWithin,
        newOptions,
        dateOrder,
        decimalSeparator,
        maxConnections);
  }

  /** Options may hold secrets. */
  @Override
  public String toString() {
    return name;
  }
}
