package dev.backfill.config;

import dev.backfill.api.BackfillException;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A validated pipeline file. Names are in lower case, paths are absolute, and every map is in the
 * file's order.
 *
 * @param location where the file is
 * @param vars strings, booleans, longs and decimals
 * @param catalogs the properties of each Iceberg catalog that the file defines
 * @param environments the root of each
 * @param onlyWriter its author vouches that no two jobs write a table or the state at once
 * @param environment the one whose state and tables these are; absent for production
 * @param productionState the state outside any environment, which has the snapshots' captures
 */
public record Pipeline(
    String location,
    ZoneId zone,
    String state,
    Map<String, Object> vars,
    @Nullable String webhook,
    Map<String, Map<String, String>> catalogs,
    Map<String, SourceSpec> sources,
    Map<String, Logic> views,
    Map<String, TableSpec> snapshots,
    Map<String, TableSpec> tables,
    Map<String, TestSpec> tests,
    Map<String, String> environments,
    ConsoleSpec console,
    boolean onlyWriter,
    @Nullable String environment,
    String productionState) {

  /** The same with its state and tables below an environment's root; null means production. */
  public Pipeline in(@Nullable String typedName) {
    if (typedName == null) {
      return this;
    }
    String name = typedName.strip().toLowerCase(Locale.ROOT);
    String root = environments.get(name);
    if (root == null) {
      throw BackfillException.refused(
          "Cannot use the environment '" + typedName + "'.",
          "the pipeline has no such environment" + Spelling.hint(name, environments.keySet()) + ".",
          "declare it, as in environments.dev { root = \"scratch/dev\" }; for production, leave out --env.");
    }
    Map<String, TableSpec> moved = new LinkedHashMap<>();
    tables.forEach(
        (table, spec) -> moved.put(table, spec.movedTo(new Location(root + "/" + table, null))));
    return with(root + "/_backfill", vars, Collections.unmodifiableMap(moved), name);
  }

  /** The same with one table, and some vars, replaced. */
  public Pipeline with(TableSpec table, Map<String, Object> values) {
    Map<String, TableSpec> allTables = new LinkedHashMap<>(tables);
    allTables.put(table.name(), table);
    Map<String, Object> allVars = new LinkedHashMap<>(vars);
    allVars.putAll(values);
    return with(state, allVars, allTables, environment);
  }

  /** Whether the file names this user as an approver of any table. */
  public boolean namesApprover(String user) {
    return tables.values().stream()
        .flatMap(table -> table.approval().approvers().stream())
        .anyMatch(user::equalsIgnoreCase);
  }

  /** An environment's pipeline with production's state and tables, for reading them. */
  public Pipeline inProduction() {
    Map<String, TableSpec> originals = new LinkedHashMap<>(tables);
    originals.replaceAll((name, spec) -> spec.inProduction());
    return with(productionState, vars, originals, null);
  }

  private Pipeline with(
      String newState,
      Map<String, Object> newVars,
      Map<String, TableSpec> newTables,
      @Nullable String newEnvironment) {
    return new Pipeline(
        location,
        zone,
        newState,
        newVars,
        webhook,
        catalogs,
        sources,
        views,
        snapshots,
        newTables,
        tests,
        environments,
        console,
        onlyWriter,
        newEnvironment,
        productionState);
  }

  /** The snapshots and the tables. */
  public List<TableSpec> stored() {
    return Stream.concat(snapshots.values().stream(), tables.values().stream()).toList();
  }

  /** The text without the passwords, keys and webhook address that this pipeline holds. */
  public String redact(String text) {
    return Secrets.redact(text, this);
  }

  @Override
  public String toString() {
    return location;
  }
}
