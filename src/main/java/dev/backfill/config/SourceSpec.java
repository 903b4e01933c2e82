package dev.backfill.config;

import dev.backfill.time.Reach;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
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
  private static final Set<String> TEXT_FORMATS = Set.of("csv", "json");
  private static final Set<String> FILE_FORMATS =
      Set.of("delta", "parquet", "csv", "json", "orc", "avro", "text");
  private static final int DEFAULT_CONNECTIONS = 2;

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

  static SourceSpec in(Section source, String name) {
    source.allowing(KnownKeys.SOURCE);
    // A format with dots is a class name, whose case matters.
    String format =
        source
            .text("format")
            .map(text -> text.contains(".") ? text : text.toLowerCase(Locale.ROOT))
            .orElse("delta");
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(source.section("options").flattened());
    if (format.equals("jdbc")) {
      checkJdbc(source, options);
    } else {
      source.forbid("applies only to format = jdbc", "max-connections");
    }
    if (!format.equals("delta")) {
      source.forbid("applies only to Delta tables", "writer-time-zone");
    }
    if (FILE_FORMATS.contains(format) && !source.has("table")) {
      source.require("path", "says where the source is, unless table names it in the catalog");
    }
    if (!TEXT_FORMATS.contains(format)) {
      source.forbid("applies only to the formats csv and json", "date-order", "decimal-separator");
    } else if (!source.has("table")) {
      source.require(
          "schema",
          "lists the columns wanted, as in \"id STRING, total DECIMAL(12,2)\", because types are never guessed");
    }
    List<String> timeColumns = source.names("time-column");
    if (!source.has("time-column")) {
      source.forbid("needs a time-column", "time-format", "retention", "arrives-within");
    }
    return new SourceSpec(
        name,
        format,
        Location.in(source, null),
        source.text("schema").orElse(null),
        timeColumns,
        source.timeFormat("time-format").orElse(null),
        source.reach("retention").filter(reach -> !reach.equals(Reach.ALL)).orElse(null),
        source.duration("arrives-within").orElse(null),
        Collections.unmodifiableMap(options),
        source.word("date-order", List.of("day-first", "month-first")).orElse(null),
        source
            .parsed(
                "decimal-separator",
                text -> Optional.of(text.charAt(0)).filter(mark -> text.matches("[.,]")),
                "\".\" or \",\"")
            .orElse(null),
        source.count("max-connections", 1).orElse(DEFAULT_CONNECTIONS));
  }

  private static void checkJdbc(Section source, Map<String, String> options) {
    source.forbid("does not apply to format = jdbc; the address goes in options.url", "path");
    if (!options.getOrDefault("url", "").startsWith("jdbc:")) {
      source.problem("options", "needs a url that starts with jdbc:");
    }
    if (Stream.of(source.has("table"), options.containsKey("dbtable"), options.containsKey("query"))
            .filter(given -> given)
            .count()
        != 1) {
      source.problem(
          "format", "is jdbc, which needs exactly one of table, options.dbtable and options.query");
    }
  }
}
