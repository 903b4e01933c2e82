package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.time.Grain;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}, or of {@code snapshots}, which is kept like a whole table.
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
    @Nullable Freeze freeze,
    @Nullable Location production) {
  public static final int ROLLING_ALL = -1;

  /** Without {@code rolling}, the scheduled run takes in late rows for {@link #LATE_DAYS}. */
  public static final int LATE_ROWS = -2;

  public static final int LATE_DAYS = 7;

  public boolean isWhole() {
    return grain == Grain.NONE;
  }

  public TableSpec withReads(Map<String, Reads> newReads) {
    return withLogic(logic, newReads, schema);
  }

  TableSpec movedTo(Location elsewhere) {
    return with(elsewhere, logic, reads, schema, Approval.NONE, null, location);
  }

  TableSpec inProduction() {
    return with(
        requireNonNullElse(production, location), logic, reads, schema, approval, freeze, null);
  }

  public TableSpec withLogic(Logic query, Map<String, Reads> windows, @Nullable String columns) {
    return with(location, query, windows, columns, approval, freeze, production);
  }

  private TableSpec with(
      Location place,
      Logic query,
      Map<String, Reads> windows,
      @Nullable String columns,
      Approval needed,
      @Nullable Freeze frozen,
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
        frozen,
        original);
  }

  /** {@code inputs} are the names besides snapshots that {@code reads} may use. */
  static TableSpec in(
      Section root,
      Section table,
      String name,
      ZoneId zone,
      Set<String> inputs,
      Set<String> snapshots,
      Approval ofPipeline) {
    table.allowing(KnownKeys.TABLE);
    Approval approval = ofPipeline.overriddenIn(table);
    if (!approval.required() && table.section("approval").keys().equals(List.of("approvers"))) {
      table.section("approval").problem("approvers", "has no effect without required = true");
    }
    Location location = locationIn(table);
    Grain grain = table.choice("grain", Grain.class).orElse(Grain.DAY);
    if (grain == Grain.NONE) {
      table.forbid(
          "does not apply with grain = none, where the table is computed whole from whole inputs; remove it",
          "partition-column",
          "partition-format",
          "first-partition",
          "rolling",
          "freeze");
      if (!table.section("reads").keys().stream()
          .allMatch(input -> snapshots.contains(input.toLowerCase(Locale.ROOT)))) {
        table.problem(
            "reads",
            "does not apply with grain = none, where the table is computed whole from whole inputs; remove it");
      }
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
        table.date("first-partition", zone).map(Window::start).orElse(null),
        Reads.in(table, inputs, snapshots),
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
        Freeze.in(root, table, grain, zone),
        null);
  }

  static TableSpec ofSnapshot(Section snapshot, String name) {
    snapshot.allowing(KnownKeys.SNAPSHOT);
    List<String> key = snapshot.names("key");
    if (key.isEmpty()) {
      snapshot.problem(
          "key",
          "is missing; it names the columns that tell one row from another, as in [customer_id]");
    }
    Section none = snapshot.section("none");
    return new TableSpec(
        name,
        locationIn(snapshot),
        "",
        null,
        Grain.NONE,
        Logic.in(
            snapshot,
            "holds the query for the rows as they are now, unless sql-file does",
            "sql",
            "sql-file"),
        key,
        null,
        Map.of(),
        SchemaChanges.ADD_COLUMNS,
        0,
        Checks.in(none),
        false,
        snapshot.flag("allow-empty").orElse(false),
        /* backup= */ false,
        null,
        snapshot.text("description").orElse(null),
        Figures.in(none),
        Approval.NONE,
        null,
        null);
  }

  private static Location locationIn(Section table) {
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
    return location;
  }

  private static Optional<Integer> parseRolling(String text) {
    return text.equalsIgnoreCase("all")
        ? Optional.of(ROLLING_ALL)
        : Optional.of(text).filter(digits -> digits.matches("\\d{1,6}")).map(Integer::valueOf);
  }
}
