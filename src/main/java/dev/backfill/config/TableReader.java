package dev.backfill.config;

import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import dev.backfill.api.BackfillException;
import dev.backfill.time.Dates;
import dev.backfill.time.Grain;
import dev.backfill.time.Reach;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Reads one entry of {@code tables}. */
final class TableReader {

  private final Section table;
  private final PipelineFiles files;
  private final ZoneId zone;

  TableReader(Section table, PipelineFiles files, ZoneId zone) {
    this.table = table.allowing(KnownKeys.TABLE);
    this.files = files;
    this.zone = zone;
  }

  /** The inputs are the names that {@code reads} may use. */
  TableSpec read(String name, Set<String> inputs, Approval ofPipeline) {
    Approval approval = ofPipeline.overriddenIn(table);
    if (!approval.required() && table.section("approval").keys().equals(List.of("approvers"))) {
      table.section("approval").problem("approvers", "has no effect without required = true");
    }
    if (!table.has("table")) {
      table.require("path", "says where the table is, unless table names it in the catalog");
    }
    Location location =
        Location.in(table, files, table.choice("format", Location.Format.class).orElse(null));
    if (location.format() == Location.Format.ICEBERG
        && location.path() != null
        && !table.isOverridden("path")) {
      table.problem(
          "format",
          "is iceberg, whose tables are found by name; replace path with table = \"catalog.db.name\"");
    }
    Grain grain = table.choice("grain", Grain.class).orElse(Grain.DAY);
    if (grain == Grain.NONE) {
      Stream.of("partition-column", "partition-format", "first-partition", "reads", "rolling")
          .filter(table::has)
          .forEach(
              key ->
                  table.problem(
                      key,
                      "does not apply with grain = none, where the table is computed whole from whole inputs; remove it"));
    } else {
      table.require(
          "partition-column", "names the column that tells a row's partition, unless grain = none");
    }
    return new TableSpec(
        name,
        location,
        table.text("partition-column").orElse(""),
        table.timeFormat("partition-format").orElse(null),
        grain,
        new LogicReader(table, files)
            .read(
                "holds the query for one partition, unless sql-file or class does",
                "sql",
                "sql-file",
                "class"),
        table.names("key"),
        table
            .parsed(
                "first-partition", this::start, "a date with the year first, such as 2024-01-31")
            .orElse(null),
        reads(inputs),
        table.choice("schema-changes", SchemaChanges.class).orElse(SchemaChanges.REFUSE),
        table
            .parsed("rolling", TableReader::rolling, "a whole number from 0 to 999999, or all")
            .orElse(TableSpec.LATE_ROWS),
        checks(),
        table.flag("allow-nondeterministic").orElse(false),
        table.flag("allow-empty").orElse(false),
        table.flag("backup").orElse(true),
        table.text("schema").orElse(null),
        table.text("description").orElse(null),
        Figures.in(table, files),
        approval,
        null);
  }

  private static Optional<Integer> rolling(String text) {
    return text.equalsIgnoreCase("all")
        ? Optional.of(TableSpec.ROLLING_ALL)
        : Optional.of(text).filter(digits -> digits.matches("\\d{1,6}")).map(Integer::valueOf);
  }

  private Optional<Instant> start(String date) {
    try {
      return Optional.of(Dates.parse(date, zone, "first-partition").start());
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private Map<String, Reads> reads(Set<String> inputs) {
    Section all = table.section("reads");
    Map<String, Reads> reads = new LinkedHashMap<>();
    for (String key : all.keys()) {
      String input = key.toLowerCase(Locale.ROOT);
      if (!inputs.contains(input)) {
        all.problem(
            key,
            "names no view, no table with partitions and no source with a time-column"
                + Spelling.hint(input, new TreeSet<>(inputs)));
      }
      reads.put(input, window(all, key));
    }
    return Collections.unmodifiableMap(reads);
  }

  private static Reads window(Section reads, String input) {
    if (!(reads.value(input) instanceof ConfigObject)) {
      return reads
          .parsed(
              input,
              word ->
                  Optional.ofNullable(
                      Map.of("all", Reads.ALL, "partition", Reads.OWN_WINDOW)
                          .get(word.toLowerCase(Locale.ROOT))),
              "all, partition, or a window such as { before = 6d }")
          .orElse(Reads.OWN_WINDOW);
    }
    Section window = reads.section(input).allowing(KnownKeys.READS);
    if (window.keys().isEmpty()) {
      reads.problem(input, "needs before or after, as in { before = 6d }");
    }
    return new Reads(
        window.reach("before").orElse(Reach.NONE), window.reach("after").orElse(Reach.NONE));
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
    Section lists = checks.section("accepted-values");
    Map<String, List<String>> accepted = new LinkedHashMap<>();
    for (String column : lists.keys()) {
      accepted.put(column, lists.list(column, "values, as in [web, shop]"));
      if (lists.value(column) instanceof ConfigList list && list.isEmpty()) {
        lists.problem(column, "is empty, so that no row could pass; list the values");
      }
    }
    Section queries = checks.section("sql");
    Map<String, Logic> sql = new LinkedHashMap<>();
    for (String key : queries.keys()) {
      String name = key.toLowerCase(Locale.ROOT);
      if (Set.of("key", "not-null", "max-change").contains(name)
          || (!name.equals("sql") && checks.has(name))) {
        queries.problem(
            key,
            "has the name of a built-in check, so --accept-check could not tell them apart; rename it");
      }
      new LogicReader(queries, files).inline(key).ifPresent(logic -> sql.put(name, logic));
    }
    return new Checks(
        checks.names("not-null"),
        checks.names("unique"),
        Collections.unmodifiableMap(maxChange),
        checks.count("min-rows", 0).orElse(0),
        Collections.unmodifiableMap(accepted),
        Collections.unmodifiableMap(sql));
  }

  /** The sign is required: a bare 0.5 could mean a half or half a percent. */
  private static Optional<BigDecimal> fraction(String percentage) {
    return Optional.of(percentage)
        .filter(text -> text.matches("\\d*\\.?\\d+ *%"))
        .map(text -> new BigDecimal(text.replace("%", "").strip()).movePointLeft(2));
  }
}
