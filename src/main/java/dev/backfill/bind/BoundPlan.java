package dev.backfill.bind;

import dev.backfill.api.Request;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Targets;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.FingerprintAliases.Alias;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A request with its plan, and with the tables and observations that the plan rests on. */
public record BoundPlan(
    Request request, BoundTables tables, ChangeObserver observer, Stage stage, Plan plan) {

  /** What a run must store, so that later changes to logic of an older record are seen. */
  public List<Alias> newAliases() {
    return tables.newAliases();
  }

  public Outlook outlook() {
    return new Outlook(tables, observer, plan);
  }

  /** See {@link Outlook#stamp}. */
  public String stamp() {
    return outlook().stamp();
  }

  /** The backfill that this plan asks for. */
  public BackfillRecord draft(BackfillRecord.Kind kind, Act act, Targets setup) {
    Map<String, List<Window>> scope = new LinkedHashMap<>();
    Map<String, BackfillRecord.TableLogic> logic = new LinkedHashMap<>();
    for (TablePlan table : plan.tables()) {
      scope.put(table.table(), Windows.covering(table.selected()).list());
      logic.put(table.table(), tables.logicOf(table.table()));
    }
    return BackfillRecord.draft(
        plan.id(),
        kind,
        act,
        request,
        scope,
        logic,
        null,
        setup.withTables(tables.identities(logic.keySet())));
  }
}
