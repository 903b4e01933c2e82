package dev.backfill.bind;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Logic;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Definition;
import dev.backfill.query.InputShape;
import dev.backfill.query.Query;
import dev.backfill.query.QueryChange;
import dev.backfill.query.Views;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;

/**
 * Compares a table's logic with what is on record under other fingerprints. Both queries are
 * analysed by the Spark at hand, so nothing stored depends on its version.
 */
public final class EarlierLogic {
  private static final int MOST_COMPARED = 8;

  private final SparkSession spark;
  private final Pipeline pipeline;
  private final TableSpec spec;
  private final Query query;
  private final List<InputShape> shapes;
  private final BiFunction<TableSpec, Query, LogicFingerprint> fingerprints;
  private final LogicNames names;
  private final Map<String, Comparison> compared = new ConcurrentHashMap<>();

  /**
   * @param isSame the rows are sure to be the same
   * @param formerNames unless empty, the stored column that holds the values of each of today's
   */
  record Comparison(String cause, boolean isSame, Map<String, String> formerNames) {
    static final Comparison SAME = new Comparison("only the wording changed", true, Map.of());

    static Comparison other(String cause) {
      return new Comparison(cause, false, Map.of());
    }
  }

  EarlierLogic(
      SparkSession spark,
      Pipeline pipeline,
      TableSpec spec,
      Query query,
      List<InputShape> shapes,
      BiFunction<TableSpec, Query, LogicFingerprint> fingerprints,
      LogicNames names) {
    this.spark = spark;
    this.pipeline = pipeline;
    this.spec = spec;
    this.query = query;
    this.shapes = shapes;
    this.fingerprints = fingerprints;
    this.names = names;
  }

  /** The fingerprint on record of logic that differs only in its wording. */
  Optional<String> equivalent() {
    return names.ledger().fingerprintsOf(spec.name()).stream()
        .limit(MOST_COMPARED)
        .filter(recorded -> with(recorded).isSame)
        .findFirst();
  }

  /** Whether the last wording on record under that fingerprint no longer means what this does. */
  boolean hasPartedFrom(String recorded) {
    return names
            .ledger()
            .logic(spec.name(), recorded)
            .filter(logic -> logic.definition() != null && !logic.text().equals(query.text()))
            .isPresent()
        && !with(recorded).isSame;
  }

  Comparison with(String recorded) {
    return compared.computeIfAbsent(
        recorded,
        key ->
            names
                .ledger()
                .logic(spec.name(), key)
                .map(this::compare)
                .orElse(Comparison.other("its logic changed")));
  }

  private Comparison compare(BackfillRecord.TableLogic logic) {
    Definition definition = logic.definition();
    Map<String, Object> vars = new HashMap<>(pipeline.vars());
    vars.putAll(definition == null ? Map.of() : definition.values());
    Query earlier;
    try {
      earlier =
          new Views(spark, Map.of(), vars)
              .queryOf(
                  spec.name(), new Logic(logic.text(), "the record of " + spec.name(), 1, null));
    } catch (BackfillException e) {
      return Comparison.other("its logic changed");
    }
    // The fingerprint proves that the record is whole, and that nothing but the query has changed.
    Predicate<TableSpec> explains =
        table ->
            names.standsFor(spec.name(), fingerprints.apply(table, earlier), logic.fingerprint());
    if (earlier.fingerprint().equals(query.fingerprint()) && explains.test(spec)) {
      return Comparison.SAME;
    }
    QueryChange change =
        QueryChange.between(spark, earlier, query, shapes, spec.grain()).orElse(null);
    if (change == null) {
      return Comparison.other(
          logic.text().equals(query.text()) ? "its logic changed" : "its query changed");
    }
    if (change.isNone()) {
      return explains.test(spec)
          ? Comparison.SAME
          : Comparison.other("a setting of the table, of an input or of a function changed");
    }
    TableSpec then =
        definition == null ? spec : spec.withLogic(spec.logic(), spec.reads(), definition.schema());
    return new Comparison(
        change.inWords(),
        false,
        change.onlyRenames() && explains.test(then) ? change.formerNames() : Map.of());
  }
}
