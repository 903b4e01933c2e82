package dev.backfill.source.text;

import java.time.ZoneId;
import java.util.Map;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * How a CSV or JSON source is read.
 *
 * @param source its name, for messages
 * @param schema the columns wanted, matched by name to the header or to {@code key=value} folders
 * @param timeFormat the pattern of the time column
 * @param dateOrder {@code day-first} or {@code month-first}
 */
public record TextSpec(
    String source,
    String format,
    StructType schema,
    Map<String, String> options,
    ZoneId zone,
    @Nullable String timeColumn,
    @Nullable String timeFormat,
    @Nullable String dateOrder,
    @Nullable Character decimalSeparator) {}
