package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a table or source is: at an absolute path or URI, or under a catalog name. A JDBC source
 * may have neither.
 *
 * @param writerZone the zone of the jobs that write the table there, where the file states it
 */
public record Location(@Nullable String path, @Nullable String table, @Nullable ZoneId writerZone) {
  public Location(@Nullable String path, @Nullable String table) {
    this(path, table, null);
  }

  static Location in(Section entry, PipelineFiles files) {
    ZoneId zone =
        entry
            .parsed("writer-time-zone", PipelineReader::zone, "a zone such as UTC or Asia/Tokyo")
            .orElse(null);
    return entry.oneOf("path", "table").filter("table"::equals).isPresent()
        ? new Location(null, entry.text("table").orElse(null), zone)
        : new Location(entry.text("path").map(files::resolve).orElse(null), null, zone);
  }

  /** One spelling for all that name the same place. */
  public String canonical() {
    return path != null ? Uris.canonical(path) : toString().toLowerCase(Locale.ROOT);
  }

  /** The way from a folder to this place: "../revenue". A catalog name stays as it is. */
  public String seenFrom(String folder) {
    if (path == null) {
      return canonical();
    }
    List<String> from = List.of(Uris.canonical(folder).split("/", -1));
    List<String> to = List.of(canonical().split("/", -1));
    int shared = 0;
    while (shared < Math.min(from.size(), to.size()) && from.get(shared).equals(to.get(shared))) {
      shared++;
    }
    return "../".repeat(from.size() - shared) + String.join("/", to.subList(shared, to.size()));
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
