package dev.backfill.ledger;

import dev.backfill.config.Location;
import org.jspecify.annotations.Nullable;

/**
 * Tells one table from another. The id alone would not do: a copy of a table's folder has the same.
 *
 * @param location its folder or catalog name
 * @param fromState the same as seen from the state folder, which stays when both are moved together
 * @param id absent while the table does not exist
 */
public record TableIdentity(String location, String fromState, @Nullable String id) {
  public static TableIdentity of(Location location, String state, @Nullable String id) {
    return new TableIdentity(location.canonical(), location.seenFrom(state), id);
  }

  boolean isAt(TableIdentity other) {
    return location.equals(other.location) || fromState.equals(other.fromState);
  }

  boolean admits(TableIdentity found) {
    return isAt(found) && (id == null || id.equals(found.id));
  }

  TableIdentity orId(@Nullable String otherId) {
    return id != null ? this : new TableIdentity(location, fromState, otherId);
  }

  @Override
  public String toString() {
    return location + (id == null ? " (no table)" : " (id " + id + ")");
  }
}
