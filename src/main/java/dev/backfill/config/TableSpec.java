package dev.backfill.config;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Dates;
import dev.backfill.time.Grain;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}.
 *
 * @param partitionColumn empty for a whole table
 * @param reads the windows that are stated, by input
 * @param rolling 0 for no rolling window, {@link #ROLLING_ALL} or {@link #LATE_ROWS}
 * @param schema as DDL, for a table that reads itself and does not exist yet
 * @param production in an environment, where the table is outside it
 */
public record TableSpec(
    String name,
    Location location,
    String partitionColumn,
    @Nullable String partitionFormat,
    Grain grain,
    Logic logic,
    List<String> key,
    @Nullable Instant firstPartition,
    Map<String, Reads> reads,
    SchemaChanges schemaChanges,
    int rolling,
    Checks checks,
    boolean allowNondeterministic,
    boolean allowEmpty,
    boolean backup,
    @Nullable String schema,
    @Nullable String description,
    Figures figures,
    Approval approval,
    @Nullable Location production) {
  public static final int ROLLING_ALL = -1;

  /** Without {@code rolling}, the scheduled run takes in late rows for {@link #LATE_DAYS}. */
  public static final int LATE_ROWS = -2;

  public static final int LATE_DAYS = 7;

  public boolean isWhole() {
    return grain == Grain.NONE;
  }

  public TableSpec withReads(Map<String, Reads> newReads) {
    return with(location, logic, newReads, schema, approval, production);
  }

  TableSpec movedTo(Location elsewhere) {
    return with(elsewhere, logic, reads, schema, Approval.NONE, location);
  }

  public TableSpec withLogic(Logic query, Map<String, Reads> windows, @Nullable String columns) {
    return with(location, query, windows, columns, approval, production);
  }

  private TableSpec with(
      Location place,
      Logic query,
      Map<String, Reads> windows,
      @Nullable String columns,
      Approval needed,
      @Nullable Location original) {
    return new TableSpec(
        name,
        place,
        partitionColumn,
        partitionFormat,
        grain,
        query,
        key,
        firstPartition,
        windows,
        schemaChanges,
        rolling,
        checks,
        allowNondeterministic,
        allowEmpty,
        backup,
        columns,
        description,
        figures,
        needed,
        original);
  }

  /** The inputs are the names that {@code reads} may use. */
  static TableSpec in(
      Section table, String name, ZoneId zone, Set<String> inputs, Approval ofPipeline) {
    table.allowing(KnownKeys.TABLE);
    Approval approval = ofPipeline.overriddenIn(table);
    if (!approval.required() && table.section("approval").keys().equals(List.of("approvers"))) {
      table.section("approval").problem("approvers", "has no effect without required = true");
    }
    if (!table.has("table")) {
      table.require("path", "says where the table is, unless table names it in the catalog");
    }
    Location location =
        Location.in(table, table.choice("format", Location.Format.class).orElse(null));
    if (location.format() == Location.Format.ICEBERG
        && location.path() != null
        && !table.isOverridden("path")) {
      table.problem(
          "format",
          "is iceberg, whose tables are found by name; replace path with table = \"catalog.db.name\"");
    }
    Grain grain = table.choice("grain", Grain.class).orElse(Grain.DAY);
    if (grain == Grain.NONE) {
      table.forbid(
          "does not apply with grain = none, where the table is computed whole from whole inputs; remove it",
          "partition-column",
          "partition-format",
          "first-partition",
          "reads",
          "rolling");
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
        Logic.in(
            table,
            "holds the query for one partition, unless sql-file or class does",
            "sql",
            "sql-file",
            "class"),
        table.names("key"),
        table
            .parsed(
                "first-partition",
                date -> startOf(date, zone),
                "a date with the year first, such as 2024-01-31")
            .orElse(null),
        Reads.in(table, inputs),
        table.choice("schema-changes", SchemaChanges.class).orElse(SchemaChanges.REFUSE),
        table
            .parsed("rolling", TableSpec::parseRolling, "a whole number from 0 to 999999, or all")
            .orElse(LATE_ROWS),
        Checks.in(table),
        table.flag("allow-nondeterministic").orElse(false),
        table.flag("allow-empty").orElse(false),
        table.flag("backup").orElse(true),
        table.text("schema").orElse(null),
        table.text("description").orElse(null),
        Figures.in(table),
        approval,
        null);
  }

  private static Optional<Integer> parseRolling(String text) {
    return text.equalsIgnoreCase("all")
        ? Optional.of(ROLLING_ALL)
        : Optional.of(text).filter(digits -> digits.matches("\\d{1,6}")).map(Integer::valueOf);
  }

  private static Optional<Instant> startOf(String date, ZoneId zone) {
    try {
      return Optional.of(Dates.parse(date, zone, "first-partition").start());
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }
}
