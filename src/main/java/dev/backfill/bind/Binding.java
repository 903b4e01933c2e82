package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Lineage;
import dev.backfill.source.InputMemo;
import dev.backfill.time.TimeColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What binding found of some tables and their sources, in a form that can be kept.
 *
 * @param key see {@link BindingKey}
 * @param reads what each table of the pipeline reads, whether it was bound or not
 * @param checksRead the same for its checks
 */
record Binding(
    String key,
    Map<String, Set<String>> reads,
    Map<String, Set<String>> checksRead,
    Map<String, Table> tables,
    Map<String, InputMemo> sources) {
  /**
   * One table.
   *
   * @param windows as {@link TableSpec#reads}, with those of views moved to their inputs
   * @param query the fingerprint of its SQL
   * @param stored absent while its folder is empty
   */
  record Table(
      Map<String, Reads> windows,
      String query,
      @Nullable String obstacle,
      List<InputModel> inputs,
      List<String> warnings,
      @Nullable TimeColumn time,
      @Nullable InputMemo stored) {}

  /** See {@link Lineage#involved}. */
  List<String> involved(Pipeline pipeline, Selection selection) {
    return Lineage.involved(inOrderOf(pipeline, reads), inOrderOf(pipeline, checksRead), selection);
  }

  /** The key does not tell the order of the file's tables. */
  private static Map<String, Set<String>> inOrderOf(
      Pipeline pipeline, Map<String, Set<String>> byTable) {
    Map<String, Set<String>> ordered = new LinkedHashMap<>();
    pipeline
        .tables()
        .keySet()
        .forEach(name -> ordered.put(name, requireNonNull(byTable.get(name))));
    return ordered;
  }
}
