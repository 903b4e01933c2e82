package dev.backfill.api;

import java.util.List;

/**
 * What a backfill did, or would do, with its tables upstream first.
 *
 * @param notes what the user should know besides: widened ranges, dropped rows, stale partitions
 */
public record Result(String id, Status status, List<TableResult> tables, List<String> notes) {
  public Result {
    tables = List.copyOf(tables);
    notes = List.copyOf(notes);
  }

  public TableResult table(String name) {
    return tables.stream()
        .filter(table -> table.name().equals(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("The result has no table " + name));
  }
}
