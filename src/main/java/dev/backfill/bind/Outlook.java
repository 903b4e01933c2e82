package dev.backfill.bind;

import dev.backfill.ledger.PreviewStamp;
import dev.backfill.plan.Plan;

/** A plan with what it rests on, for a command that does not carry it out. */
public record Outlook(KnownTables tables, ChangeObserver observer, Plan plan) {
  /** Changes with the work, with any table's logic and with where it is written. */
  public String stamp() {
    return PreviewStamp.stampOf(
        plan.asResult(),
        tables.models().stream()
            .map(table -> table.logic() + table.spec().location())
            .toArray(String[]::new));
  }

  /** Whether it was made without Spark. */
  public boolean isRecalled() {
    return tables instanceof RecalledTables;
  }
}
