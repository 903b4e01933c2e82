package dev.backfill.query;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.backfill.api.Transformation;
import dev.backfill.query.sql.Fingerprint;
import dev.backfill.query.sql.Refusals;
import dev.backfill.time.Partition;
import java.lang.reflect.InvocationTargetException;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Logic written as a {@link Transformation}. */
final class ClassQuery implements Query {
  private final SparkSession spark;
  private final String className;
  private final Map<String, Object> vars;
  private final Refusals refusals;

  private final Transformation transformation;
  private final Set<String> reads = new TreeSet<>();
  private final Map<String, Query> views = new TreeMap<>();
  private final String version;

  ClassQuery(
      SparkSession spark,
      String table,
      String className,
      Map<String, Object> vars,
      Function<String, Optional<Query>> viewNamed) {
    this.spark = spark;
    this.className = className;
    this.vars = Map.copyOf(vars);
    this.refusals = new Refusals(table, line -> "\n    in class " + className);

    try {
      // spark-submit puts --jars on the context loader only.
      ClassLoader loader =
          requireNonNullElse(
              Thread.currentThread().getContextClassLoader(), ClassQuery.class.getClassLoader());
      this.transformation =
          Class.forName(className, true, loader)
              .asSubclass(Transformation.class)
              .getConstructor()
              .newInstance();
      this.version = requireNonNull(transformation.version(), "version() returned null");
      for (String name : requireNonNull(transformation.reads(), "reads() returned null")) {
        reads.add(name.toLowerCase(Locale.ROOT));
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      throw refusals.badClass(className + " " + explain(e), e);
    }
    reads.forEach(name -> viewNamed.apply(name).ifPresent(view -> views.put(name, view)));
  }

  @Override
  public Set<String> reads() {
    return reads.stream()
        .flatMap(
            name -> views.containsKey(name) ? views.get(name).reads().stream() : Stream.of(name))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  @Override
  public String text() {
    return "class "
        + className
        + " version "
        + version
        + views.values().stream().map(view -> "\n" + view.text()).collect(joining());
  }

  @Override
  public String fingerprint() {
    return Fingerprint.ofClass(
        className,
        version + views.values().stream().map(Query::fingerprint).collect(joining()),
        vars);
  }

  @Override
  public Analysis analyse(List<InputShape> inputs, OutputShape output) {
    return new QueryAnalyser(spark, this, refusals, inputs, output)
        .inspect(Optional.empty(), "the logic is a Java class");
  }

  @Override
  public Dataset<Row> evaluate(Map<String, Dataset<Row>> inputs, Partition partition) {
    Map<String, Dataset<Row>> visible = new HashMap<>(inputs);
    visible.keySet().retainAll(reads);
    views.forEach((name, view) -> visible.put(name, view.evaluate(inputs, partition)));
    try {
      return requireNonNull(
          transformation.apply(
              new Context(spark, visible, partition.start(), partition.end(), vars, refusals)),
          "apply() returned null");
    } catch (Exception | LinkageError | StackOverflowError e) {
      throw refusals.invalid(e);
    }
  }

  private static String explain(Throwable failure) {
    if (failure instanceof ClassNotFoundException) {
      return "is not on the class path";
    } else if (failure instanceof ClassCastException) {
      return "does not implement Transformation";
    } else if (failure instanceof NoSuchMethodException
        || failure instanceof IllegalAccessException) {
      return "is not public, or has no public constructor without arguments";
    }
    return "threw " + (failure instanceof InvocationTargetException ? failure.getCause() : failure);
  }

  private record Context(
      SparkSession spark,
      Map<String, Dataset<Row>> inputs,
      ZonedDateTime start,
      ZonedDateTime end,
      Map<String, Object> vars,
      Refusals refusals)
      implements Transformation.Context {
    @Override
    public Dataset<Row> input(String name) {
      Dataset<Row> input = inputs.get(name.toLowerCase(Locale.ROOT));
      if (input == null) {
        throw refusals.undeclared(
            name + ", which must be both in the pipeline and in its reads()", 0);
      }
      return input;
    }
  }
}
