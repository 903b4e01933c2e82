package dev.backfill.config;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Dates;
import dev.backfill.time.Grain;
import dev.backfill.time.Reach;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads one entry of {@code tables}. */
final class TableReader {
  private static final Logic UNREADABLE = new Logic(null, "", 1, null);

  private final Section table;
  private final PipelineFiles files;
  private final ZoneId zone;

  TableReader(Section table, PipelineFiles files, ZoneId zone) {
    this.table = table.allowing(KnownKeys.TABLE);
    this.files = files;
    this.zone = zone;
  }

  /** The inputs are the names that {@code reads} may use. */
  TableSpec read(String name, Set<String> inputs) {
    if (!table.has("table")) {
      table.require("path", "says where the table is, unless table names it in the catalog");
    }
    table.require("partition-column", "names the column that tells a row's partition");
    return new TableSpec(
        name,
        Location.in(table, files),
        table.text("partition-column").orElse(""),
        table.timeFormat("partition-format").orElse(null),
        table.choice("grain", Grain.class).orElse(Grain.DAY),
        logic(),
        table.names("key"),
        table
            .parsed(
                "first-partition", this::start, "a date with the year first, such as 2024-01-31")
            .orElse(null),
        reads(inputs),
        table.choice("schema-changes", SchemaChanges.class).orElse(SchemaChanges.REFUSE),
        table.count("rolling", 0).orElse(0),
        checks(),
        table.flag("allow-nondeterministic").orElse(false),
        table.flag("backup").orElse(true),
        table.text("schema").orElse(null));
  }

  private Optional<Instant> start(String date) {
    try {
      return Optional.of(Dates.parse(date, zone, "first-partition").start());
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private Logic logic() {
    Optional<String> key = table.oneOf("sql", "sql-file", "class");
    if (key.isEmpty()) {
      table.require("sql", "holds the query for one partition, unless sql-file or class does");
    }
    return key.flatMap(
            given ->
                switch (given) {
                  case "sql" -> inline(table, "sql");
                  case "sql-file" ->
                      table.text("sql-file").map(files::resolve).flatMap(this::sqlFile);
                  default ->
                      table
                          .text("class")
                          .map(className -> new Logic(null, files.location(), 1, className));
                })
        .orElse(UNREADABLE);
  }

  private Optional<Logic> inline(Section block, String key) {
    // Unstripped, so that its lines are the file's.
    return block
        .text(key)
        .flatMap(present -> block.verbatim(key))
        .map(sql -> files.inline(sql, block.value(key).origin()));
  }

  private Optional<Logic> sqlFile(String uri) {
    try {
      String sql = files.read(uri);
      if (!sql.isBlank()) {
        return Optional.of(new Logic(sql, uri, 1, null));
      }
      table.problem("sql-file", "names " + uri + ", which is empty");
    } catch (UncheckedIOException e) {
      table.problem(
          "sql-file", "names " + uri + ", which cannot be read: " + PipelineFiles.explain(e));
    }
    return Optional.empty();
  }

  private Map<String, Reads> reads(Set<String> inputs) {
    Section all = table.section("reads");
    Map<String, Reads> reads = new LinkedHashMap<>();
    for (String key : all.keys()) {
      String input = key.toLowerCase(Locale.ROOT);
      Section window = all.section(key).allowing(KnownKeys.READS);
      if (!inputs.contains(input)) {
        all.problem(
            key,
            "names no table, and no source with a time-column; the nearest is "
                + Spelling.nearest(input, inputs));
      } else if (window.keys().isEmpty()) {
        all.problem(key, "needs before or after, as in { before = 6d }");
      }
      reads.put(
          input,
          new Reads(
              window.reach("before").orElse(Reach.NONE), window.reach("after").orElse(Reach.NONE)));
    }
    return Collections.unmodifiableMap(reads);
  }

  private Checks checks() {
    Section checks = table.section("checks").allowing(KnownKeys.CHECKS);
    Section limits = checks.section("max-change");
    Map<String, BigDecimal> maxChange = new LinkedHashMap<>();
    for (String column : limits.keys()) {
      limits
          .parsed(column, TableReader::fraction, "a percentage such as \"20%\"")
          .ifPresent(limit -> maxChange.put(column, limit));
    }
    Section queries = checks.section("sql");
    Map<String, Logic> sql = new LinkedHashMap<>();
    for (String key : queries.keys()) {
      String name = key.toLowerCase(Locale.ROOT);
      if (Set.of("key", "not-null", "max-change").contains(name)) {
        queries.problem(
            key,
            "has the name of a built-in check, so --accept-check could not tell them apart; rename it");
      }
      inline(queries, key).ifPresent(logic -> sql.put(name, logic));
    }
    return new Checks(
        checks.names("not-null"),
        Collections.unmodifiableMap(maxChange),
        Collections.unmodifiableMap(sql));
  }

  /** The sign is required: a bare 0.5 could mean a half or half a percent. */
  private static Optional<BigDecimal> fraction(String percentage) {
    return Optional.of(percentage)
        .filter(text -> text.matches("\\d*\\.?\\d+ *%"))
        .map(text -> new BigDecimal(text.replace("%", "").strip()).movePointLeft(2));
  }
}
