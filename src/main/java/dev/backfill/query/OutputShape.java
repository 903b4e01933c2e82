package dev.backfill.query;

import dev.backfill.time.Grain;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * What the analysis needs to know of the table that a query fills.
 *
 * @param format the Spark datetime pattern of a text or integer partition column
 */
public record OutputShape(
    String partitionColumn,
    @Nullable String format,
    Grain grain,
    ZoneId zone,
    boolean allowNondeterministic) {}
