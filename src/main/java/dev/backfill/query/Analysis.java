package dev.backfill.query;

import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A query's columns, and whether it may run over many partitions at once.
 *
 * @param obstacle null if that is proved, else what stood in the proof's way, such as "a LIMIT"
 */
public record Analysis(StructType schema, @Nullable String obstacle) {}
