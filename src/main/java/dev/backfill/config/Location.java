package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/**
 * Where a table or source is: at an absolute path or URI, or under a catalog name. A JDBC source
 * may have neither.
 */
public record Location(@Nullable String path, @Nullable String table) {
  static Location in(Section entry, PipelineFiles files) {
    return entry.oneOf("path", "table").filter("table"::equals).isPresent()
        ? new Location(null, entry.text("table").orElse(null))
        : new Location(entry.text("path").map(files::resolve).orElse(null), null);
  }

  /** Whether writing to one could touch the other. */
  boolean overlaps(Location other) {
    if (path != null && other.path != null) {
      return Uris.holds(path, other.path) || Uris.holds(other.path, path);
    }
    return table != null && table.equalsIgnoreCase(other.table);
  }

  @Override
  public String toString() {
    return path != null ? path : requireNonNullElse(table, "");
  }
}
