package dev.backfill.config;

import dev.backfill.time.Grain;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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
}
