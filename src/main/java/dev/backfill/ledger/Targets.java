package dev.backfill.ledger;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What a backfill was pointed at, so that later commands act on the same.
 *
 * @param tables the tables that it writes, by name
 * @param overrides its {@code --set} flags, except those that hold a secret
 * @param secretKeys the keys of those, where the value matters to the rows
 */
public record Targets(
    Map<String, TableIdentity> tables, List<String> overrides, List<String> secretKeys) {
  public static final Targets UNKNOWN = new Targets(Map.of(), List.of(), List.of());

  public Targets withTables(Map<String, TableIdentity> identities) {
    return new Targets(identities, overrides, secretKeys);
  }

  /** Fills in the id of a table that did not exist when the backfill began. */
  public Targets withTableId(String table, String id) {
    Map<String, TableIdentity> all = new TreeMap<>(tables);
    all.computeIfPresent(table, (name, known) -> known.orId(id));
    return withTables(all);
  }

  Targets continuedAs(Targets later) {
    Map<String, TableIdentity> all = new TreeMap<>(tables);
    later.tables.forEach(
        (table, now) -> all.merge(table, now, (old, found) -> found.orId(old.id())));
    return later.withTables(all);
  }

  public boolean admits(Map<String, TableIdentity> found) {
    return firstMismatch(found).isEmpty();
  }

  /** Refuses unless each table found is the one on record. No flag lifts this. */
  public void requireSame(String backfillId, Map<String, TableIdentity> found) {
    String table = firstMismatch(found).orElse(null);
    if (table == null) {
      return;
    }
    TableIdentity recorded = requireNonNull(tables.get(table));
    TableIdentity now = requireNonNull(found.get(table));
    throw BackfillException.refused(
        "Cannot act on the backfill " + backfillId + ".",
        "its table %s is %s, but the pipeline's is %s.".formatted(table, recorded, now),
        recorded.isAt(now)
            ? "the table was dropped since, so start a new backfill under another id."
            : "point tables.%s at the first, or start a new backfill under another id."
                .formatted(table));
  }

  private Optional<String> firstMismatch(Map<String, TableIdentity> found) {
    return tables.entrySet().stream()
        .filter(
            table ->
                found.containsKey(table.getKey())
                    && !table.getValue().admits(requireNonNull(found.get(table.getKey()))))
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
