package dev.backfill.status;

import java.util.Map;
import java.util.Set;

/**
 * The whole project with its inputs checked. What is broken costs only itself and what reads it.
 *
 * @param tables those that could be checked
 * @param problems why each of the other tables, and a source or a snapshot, could not
 * @param reads what the SQL of each table, view and snapshot names, views included
 * @param changes for each table with rows of other logic
 */
public record Survey(
    Map<String, Overview.Coverage> tables,
    Map<String, String> problems,
    Map<String, Set<String>> reads,
    Map<String, QueryTexts> changes) {
  /** A query as it is on record and as it is now, each with the views that it reads. */
  public record QueryTexts(String before, String now) {}
}
