package dev.backfill.api;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One row before and after, with its values as text.
 *
 * @param change "added", "removed" or "changed"
 * @param before the other columns; empty for an added row
 * @param after the same; empty for a removed row
 */
public record ChangedRow(
    String change,
    Map<String, @Nullable String> key,
    Map<String, @Nullable String> before,
    Map<String, @Nullable String> after) {}
