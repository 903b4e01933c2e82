package dev.backfill.plan;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.Entry;
import java.util.List;

/**
 * What a backfill will do. {@code plan} prints it and {@code run} executes it. Tables are upstream
 * first.
 *
 * @param unapproved why it may be run only as a stage, for each table that says so
 * @param findings what a run puts on record without computing: expired partitions, and claims of
 *     earlier scheduled runs that no longer hold
 */
public record Plan(
    String id,
    List<TablePlan> tables,
    List<String> notes,
    List<String> unapproved,
    List<Entry> findings) {
  public Plan(String id, List<TablePlan> tables, List<String> notes) {
    this(id, tables, notes, List.of(), List.of());
  }

  public Plan {
    tables = List.copyOf(tables);
    notes = List.copyOf(notes);
  }

  public void requireNoApproval() {
    if (!unapproved.isEmpty()) {
      throw BackfillException.refused(
          "Cannot change finished partitions without approval.",
          String.join(" ", unapproved),
          "add --stage; then another user runs approve, and publish moves the rows.");
    }
  }

  /** Whether a partition is found expired for the first time. */
  public boolean findsExpiry() {
    return findings.stream().anyMatch(entry -> entry.kind() == Entry.Kind.EXPIRED);
  }

  public int size() {
    return tables.stream().mapToInt(table -> table.work().size()).sum();
  }

  /** The plan in the shape of a result, with all work pending. */
  public Result asResult() {
    return new Result(id, Status.PLANNED, tables.stream().map(TablePlan::asResult).toList(), notes);
  }
}
