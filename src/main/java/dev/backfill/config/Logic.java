package dev.backfill.config;

import org.jspecify.annotations.Nullable;

/**
 * SQL, or the name of a {@code Transformation}.
 *
 * @param origin the file that holds it
 * @param firstLine the line of that file on which the SQL starts
 */
public record Logic(
    @Nullable String sql, String origin, int firstLine, @Nullable String className) {}
