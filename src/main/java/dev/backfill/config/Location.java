package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/** Where a table or source is: at an absolute path or URI, or under a catalog name. A JDBC source may have neither. */
public record Location(@Nullable String path, @Nullable String table) {
  @Override
  public String toString() {
    return path != null ? path : requireNonNullElse(table, "");
  }
}
