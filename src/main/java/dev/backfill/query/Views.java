package dev.backfill.query;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Logic;
import dev.backfill.query.sql.Refusals;
import dev.backfill.query.sql.SqlText;
import dev.backfill.query.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.SparkSession;

/**
 * The pipeline's views. A query that reads some is given their SQL as CTEs, so that its proofs,
 * refusals and fingerprint cover them too.
 */
public final class Views {
  private final SparkSession spark;
  private final Map<String, Object> vars;
  private final Map<String, Logic> definitions;
  private final Map<String, SqlQuery> byName = new HashMap<>();

  public Views(SparkSession spark, Map<String, Logic> definitions, Map<String, Object> vars) {
    this.spark = spark;
    this.vars = vars;
    this.definitions = definitions;
  }

  /** Checks every view, even one that no table reads: each must be one query, with no cycle. */
  public void requireAll() {
    needed(definitions.keySet());
  }

  private SqlQuery parsed(String view) {
    return byName.computeIfAbsent(
        view, name -> alone("the view " + name, requireNonNull(definitions.get(name))));
  }

  /** Parses SQL or loads a class. Its {@link Query#reads} are sources and tables alone. */
  public Query queryOf(String owner, Logic logic) {
    String className = logic.className();
    return className == null
        ? withViews(owner, alone(owner, logic))
        : new ClassQuery(
            spark,
            owner,
            className,
            vars,
            name -> definitions.containsKey(name) ? Optional.of(get(name)) : Optional.empty());
  }

  /** The sources, tables and views that some SQL names itself. */
  public Set<String> namedIn(String owner, Logic logic) {
    return logic.className() == null ? alone(owner, logic).reads() : queryOf(owner, logic).reads();
  }

  public Query get(String view) {
    return withViews("the view " + view, parsed(view));
  }

  private SqlQuery alone(String owner, Logic logic) {
    return new SqlQuery(
        spark,
        owner,
        new SqlText(requireNonNull(logic.sql()), logic.origin(), logic.firstLine()),
        vars);
  }

  private Query withViews(String owner, SqlQuery query) {
    Map<String, SqlText> ctes = needed(query.reads());
    return ctes.isEmpty() ? query : new SqlQuery(spark, owner, query.source().after(ctes), vars);
  }

  /** The views among these names and those that they read, each after its own inputs. */
  private Map<String, SqlText> needed(Set<String> names) {
    Map<String, SqlText> ordered = new LinkedHashMap<>();
    new TreeSet<>(names).forEach(name -> visit(name, new ArrayList<>(), ordered));
    return ordered;
  }

  private void visit(String name, List<String> path, Map<String, SqlText> ordered) {
    if (!definitions.containsKey(name) || ordered.containsKey(name)) {
      return;
    }
    SqlQuery view = parsed(name);
    if (path.contains(name)) {
      throw BackfillException.refused(
          "Cannot use the view " + name + ".",
          "views read each other in a cycle: %s -> %s."
              .formatted(String.join(" -> ", path.subList(path.indexOf(name), path.size())), name),
          "remove one of these reads. A view cannot read itself.");
    }
    if (path.size() > Statement.MOST_LEVELS) {
      throw new Refusals("the view " + path.get(0), line -> "").tooDeep(0);
    }
    path.add(name);
    new TreeSet<>(view.reads()).forEach(input -> visit(input, path, ordered));
    path.remove(path.size() - 1);
    ordered.put(name, view.source());
  }
}
