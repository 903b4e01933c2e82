package dev.backfill.plan;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.FrozenChange;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a backfill will do. {@code plan} prints it and {@code run} executes it. Tables are upstream
 * first.
 *
 * @param unapproved why it may be run only as a stage, for each table that says so
 * @param findings what a run puts on record without computing: expired partitions, and claims of
 *     earlier scheduled runs that no longer hold
 * @param frozen what it changes in frozen periods, unless it is a night's
 */
public record Plan(
    String id,
    List<TablePlan> tables,
    List<String> notes,
    List<String> unapproved,
    List<Entry> findings,
    List<FrozenChange> frozen) {
  public Plan(String id, List<TablePlan> tables, List<String> notes) {
    this(id, tables, notes, List.of(), List.of(), List.of());
  }

  public Plan {
    tables = List.copyOf(tables);
    notes = List.copyOf(notes);
  }

  public Plan noting(List<String> more) {
    return new Plan(
        id,
        tables,
        Stream.concat(notes.stream(), more.stream()).toList(),
        unapproved,
        findings,
        frozen);
  }

  /** Whether only a run with {@code --stage} will be accepted. */
  public boolean needsStage(Request request) {
    return !request.stage() && !(frozen.isEmpty() && unapproved.isEmpty());
  }

  public void requireAllowed(Request request) {
    if (!request.stage() && !frozen.isEmpty()) {
      throw BackfillException.refused(
          "Cannot change frozen periods directly.",
          "it would compute again " + frozenInWords() + ".",
          "add --stage, which shows how far each would move, and then publish"
              + (unapproved.isEmpty() ? "" : " once another user has run approve")
              + ". To only look, run diff with the same flags.");
    }
    if (!unapproved.isEmpty()) {
      throw BackfillException.refused(
          "Cannot change finished partitions without approval.",
          String.join(" ", unapproved),
          "add --stage; then another user runs approve, and publish moves the rows.");
    }
  }

  public String frozenInWords() {
    return frozen.stream().limit(12).map(FrozenChange::brief).collect(joining("; "))
        + (frozen.size() > 12 ? "; and " + (frozen.size() - 12) + " more" : "");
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
