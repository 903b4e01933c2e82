package dev.backfill.api;

import org.jspecify.annotations.Nullable;

/**
 * The rows with one value in a column. A column's segments add up to the table's {@link
 * TableResult#total}.
 *
 * @param value as text; absent for NULL, and for the rest
 * @param other it stands for all values that have no segment of their own
 */
public record Segment(String column, @Nullable String value, boolean other, Impact impact) {}
