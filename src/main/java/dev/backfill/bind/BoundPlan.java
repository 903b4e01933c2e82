package dev.backfill.bind;

import dev.backfill.api.Request;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.PreviewStamp;
import dev.backfill.ledger.Targets;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A request with its plan, and with the tables and observations that the plan rests on. */
public record BoundPlan(
    Request request, BoundTables tables, ChangeObserver observer, Stage stage, Plan plan) {

  /** Changes with the work, with any table's logic and with where it is written. */
  public String stamp() {
    return PreviewStamp.stampOf(
        plan.asResult(),
        tables.models().stream()
            .map(table -> table.logic() + table.spec().location())
            .toArray(String[]::new));
  }

  public BoundPlan noting(List<String> notes) {
    return new BoundPlan(request, tables, observer, stage, plan.noting(notes));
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
            setup.withTables(tables.identities(logic.keySet())))
        .changing(plan.frozen());
  }
}
