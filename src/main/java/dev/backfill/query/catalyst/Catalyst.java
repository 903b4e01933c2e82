package dev.backfill.query.catalyst;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Makes Catalyst's plans and expressions by reflection, as {@link CatalystNode} reads them. Later
 * Sparks add parameters with defaults, which are filled in here.
 */
public final class Catalyst {
  private static final String SQL = "org.apache.spark.sql.";

  private static final String OWN = "_backfill_";

  private Catalyst() {}

  public static CatalystNode plan(String kind, Object... arguments) {
    return make("plans.logical." + kind, arguments);
  }

  public static CatalystNode expression(String kind, Object... arguments) {
    return make("expressions." + kind, arguments);
  }

  public static CatalystNode literal(Object value) {
    return expression("Literal", value);
  }

  /** A Scala object, such as {@code plans.LeftOuter}. */
  public static CatalystNode constant(String name) {
    return new CatalystNode(scalaObject(SQL + "catalyst." + name));
  }

  /** A new column. Spark has rules that match columns by name, so it must not have a user's. */
  public static CatalystNode named(CatalystNode value, String name) {
    return expression("Alias", value, name.startsWith(OWN) ? name : OWN + name);
  }

  public static CatalystNode project(List<CatalystNode> columns, CatalystNode rows) {
    return plan("Project", columns, rows);
  }

  public static CatalystNode aggregate(
      List<CatalystNode> groups, List<CatalystNode> columns, CatalystNode rows) {
    return plan("Aggregate", groups, columns, rows);
  }

  public static CatalystNode join(
      CatalystNode left, CatalystNode right, String type, Optional<CatalystNode> condition) {
    return plan(
        "Join",
        left,
        right,
        constant("plans." + type),
        condition,
        plan("JoinHint", Optional.empty(), Optional.empty()));
  }

  public static List<CatalystNode> plus(List<CatalystNode> nodes, CatalystNode last) {
    return Stream.concat(nodes.stream(), Stream.of(last)).toList();
  }

  /** The plan with each CTE's body in the place of its name. Recursive ones stay. */
  public static CatalystNode withoutCtes(CatalystNode plan) {
    return call(make("optimizer.InlineCTE", true), "apply", plan);
  }

  /**
   * Spark checks the plan but does not analyse it again, which could take a constant in GROUP BY
   * for a position.
   */
  public static Dataset<Row> frame(SparkSession spark, CatalystNode plan) {
    spark.sessionState().analyzer().checkAnalysis((LogicalPlan) plan.target());
    String datasets = spark.getClass().getPackageName() + ".Dataset";
    return ((Dataset<?>) invoke(scalaObject(datasets), "ofRows", spark, plan)).toDF();
  }

  public static CatalystNode call(CatalystNode node, String method, Object... arguments) {
    return new CatalystNode(invoke(node.target(), method, arguments));
  }

  private static CatalystNode make(String name, Object... arguments) {
    return call(constant(name), "apply", arguments);
  }

  private static Object scalaObject(String name) {
    try {
      return Class.forName(name + "$").getField("MODULE$").get(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This Spark has no " + name, e);
    }
  }

  private static Object invoke(Object owner, String name, Object... given) {
    List<Object> arguments = new ArrayList<>(Stream.of(given).map(Catalyst::inScala).toList());
    Method method =
        methods(owner, name)
            .filter(candidate -> takes(owner, candidate, arguments))
            .min(Comparator.comparing(Method::isBridge).thenComparing(Method::getParameterCount))
            .orElseThrow(
                () -> new LinkageError("This Spark cannot call " + owner.getClass() + "." + name));
    try {
      while (arguments.size() < method.getParameterCount()) {
        Method fallback = defaultOf(owner, name, arguments.size()).orElseThrow();
        arguments.add(
            fallback.invoke(owner, arguments.subList(0, fallback.getParameterCount()).toArray()));
      }
      return method.invoke(owner, arguments.toArray());
    } catch (InvocationTargetException e) {
      return ExceptionUtils.rethrow(e.getTargetException());
    } catch (IllegalAccessException e) {
      throw new LinkageError("This Spark hides " + method, e);
    }
  }

  private static boolean takes(Object owner, Method method, List<Object> arguments) {
    Class<?>[] types = method.getParameterTypes();
    return types.length >= arguments.size()
        && IntStream.range(0, types.length)
            .allMatch(
                i ->
                    i < arguments.size()
                        ? ClassUtils.isAssignable(arguments.get(i).getClass(), types[i], true)
                        : defaultOf(owner, method.getName(), i)
                            .filter(value -> types[i].isAssignableFrom(value.getReturnType()))
                            .isPresent());
  }

  private static Optional<Method> defaultOf(Object owner, String method, int index) {
    return methods(owner, method + "$default$" + (index + 1)).findFirst();
  }

  private static Stream<Method> methods(Object owner, String name) {
    return Stream.of(owner.getClass().getMethods()).filter(one -> one.getName().equals(name));
  }

  private static Object inScala(Object value) {
    if (value instanceof List<?> items) {
      scala.collection.immutable.List<Object> list =
          scala.collection.immutable.List$.MODULE$.empty();
      for (int i = items.size() - 1; i >= 0; i--) {
        list = list.$colon$colon(inScala(items.get(i)));
      }
      return list;
    } else if (value instanceof Optional<?> optional) {
      return scala.Option.apply(optional.map(Catalyst::inScala).orElse(null));
    }
    return value instanceof CatalystNode node ? node.target() : value;
  }
}
