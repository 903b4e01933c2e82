package dev.backfill.plan;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import java.util.List;

/**
 * What a backfill will do. {@code plan} prints it and {@code run} executes it. Tables are upstream
 * first.
 */
public record Plan(String id, List<TablePlan> tables, List<String> notes) {
  public Plan {
    tables = List.copyOf(tables);
    notes = List.copyOf(notes);
  }

  public int size() {
    return tables.stream().mapToInt(table -> table.work().size()).sum();
  }

  /** The plan in the shape of a result, with all work pending. */
  public Result asResult() {
    return new Result(id, Status.PLANNED, tables.stream().map(TablePlan::asResult).toList(), notes);
  }
}
