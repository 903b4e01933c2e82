package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.Labelled;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Where a table or source is: at an absolute path or URI, or under a catalog name. A JDBC source
 * may have neither.
 *
 * @param writerZone the zone of the jobs that write the table there, where the file states it
 * @param format a table's, where the file states it
 */
public record Location(
    @Nullable String path,
    @Nullable String table,
    @Nullable ZoneId writerZone,
    @Nullable Format format) {

  /** The formats that a table can be written in. */
  public enum Format implements Labelled {
    DELTA,
    ICEBERG
  }

  public Location(@Nullable String path, @Nullable String table) {
    this(path, table, null, null);
  }

  static Location in(Section entry, @Nullable Format format) {
    ZoneId zone = entry.zone("writer-time-zone", "a zone such as UTC or Asia/Tokyo").orElse(null);
    return entry.oneOf("path", "table").filter("table"::equals).isPresent()
        ? new Location(null, entry.text("table").orElse(null), zone, format)
        : new Location(entry.uri("path").orElse(null), null, zone, format);
  }

  /** The first part of a name that has several, in lower case; otherwise "". */
  public String qualifier() {
    return table == null || !table.contains(".")
        ? ""
        : table.substring(0, table.indexOf('.')).replace("`", "").strip().toLowerCase(Locale.ROOT);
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
