package dev.backfill.config;

import dev.backfill.time.Grain;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tables}.
 *
 * @param reads the windows that are stated, by input
 * @param rolling 0 for no rolling window
 * @param schema as DDL, for a table that reads itself and does not exist yet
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
    boolean backup,
    @Nullable String schema) {}
