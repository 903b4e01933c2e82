package dev.backfill.ledger;

import dev.backfill.config.Approval;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Which approvals a change to a table needs: its own, and that of each table which was computed
 * from it, since the change would reach that one.
 */
public final class Guards {
  private final Map<String, Map<String, Approval>> byTable = new HashMap<>();

  public Guards(Pipeline pipeline, Ledger ledger) {
    for (TableSpec guarded : pipeline.tables().values()) {
      if (guarded.approval().required()) {
        protect(guarded.name(), guarded, ledger);
      }
    }
  }

  private void protect(String table, TableSpec guarded, Ledger ledger) {
    if (byTable
            .computeIfAbsent(table, name -> new TreeMap<>())
            .put(guarded.name(), guarded.approval())
        == null) {
      ledger.inputsOf(table).forEach(input -> protect(input, guarded, ledger));
    }
  }

  /** By the table that asks for it. */
  public Map<String, Approval> of(String table) {
    return byTable.getOrDefault(table, Map.of());
  }
}
