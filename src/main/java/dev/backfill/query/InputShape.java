package dev.backfill.query;

import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What the analysis needs to know of one input.
 *
 * @param time null for an input that is read whole
 * @param windowStated whether the table's {@code reads} names a window for it, even one of zero
 */
public record InputShape(
    String name, StructType schema, @Nullable TimeShape time, boolean windowStated) {}
