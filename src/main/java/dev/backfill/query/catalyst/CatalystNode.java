package dev.backfill.query.catalyst;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A Catalyst plan or expression, read by reflection. Catalyst's signatures differ between Spark and
 * Scala versions; the names of its classes and accessors do not.
 */
public final class CatalystNode {
  private static final ClassValue<Set<String>> SUPERTYPES =
      new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
          Set<String> names = new HashSet<>(Set.of(nameOf(type)));
          Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
              .forEach(parent -> names.addAll(get(parent)));
          return Set.copyOf(names);
        }
      };

  private final Object target;

  public CatalystNode(Object target) {
    this.target = target;
  }

  public static CatalystNode analysed(Dataset<Row> frame) {
    return new CatalystNode(frame.queryExecution().analyzed());
  }

  public Object target() {
    return target;
  }

  /** The simple name of its class. */
  public String kind() {
    return nameOf(target.getClass());
  }

  /** Whether its class, or one that it extends, has any of these simple names. */
  public boolean is(String... types) {
    return !Collections.disjoint(SUPERTYPES.get(target.getClass()), Arrays.asList(types));
  }

  /** Whether it has this accessor, which an older Spark may lack. */
  public boolean has(String accessor) {
    return MethodUtils.getAccessibleMethod(target.getClass(), accessor) != null;
  }

  /** What an accessor returns, with Scala's collections and options flattened. */
  public List<Object> values(String accessor) {
    List<Object> values = new ArrayList<>();
    flatten(call(accessor), values);
    return values;
  }

  public List<CatalystNode> nodes(String accessor) {
    return values(accessor).stream().map(CatalystNode::new).toList();
  }

  public CatalystNode node(String accessor) {
    return new CatalystNode(requireNonNull(call(accessor), accessor));
  }

  public String text(String accessor) {
    return String.valueOf(call(accessor));
  }

  public boolean flag(String accessor) {
    return Boolean.parseBoolean(text(accessor));
  }

  public CatalystNode child() {
    return node("child");
  }

  public List<CatalystNode> children() {
    return nodes("children");
  }

  public List<CatalystNode> output() {
    return nodes("output");
  }

  public CatalystNode withChildren(List<CatalystNode> children) {
    return Catalyst.call(this, "withNewChildren", children);
  }

  public CatalystNode mapChildren(UnaryOperator<CatalystNode> change) {
    return withChildren(children().stream().map(change).toList());
  }

  /** This plan node with each of its own expressions changed. */
  public CatalystNode mapExpressions(UnaryOperator<CatalystNode> change) {
    scala.Function1<Object, Object> function = one -> change.apply(new CatalystNode(one)).target;
    return Catalyst.call(this, "mapExpressions", function);
  }

  /** This column as it comes out of an outer join. */
  public CatalystNode orNull() {
    return Catalyst.call(this, "withNullability", true);
  }

  public DataType type() {
    return (DataType) node("dataType").target;
  }

  public Expression expression() {
    return (Expression) target;
  }

  /** Whether it is an expression that gives true or false. */
  public boolean isCondition() {
    return is("Predicate", "Between");
  }

  /** What identifies a column throughout a plan. */
  public String id() {
    return node("exprId").toString();
  }

  /** The line of the SQL that it came from, counted from 1, or 0 if that is unknown. */
  public int line() {
    return node("origin").values("line").stream()
        .mapToInt(line -> (Integer) line)
        .findFirst()
        .orElse(0);
  }

  /** The expression that Spark runs in this one's place. */
  public CatalystNode replaced() {
    return is("RuntimeReplaceable") ? node("replacement").replaced() : this;
  }

  /** As {@link #replaced}, with each common subexpression written out wherever it is used. */
  public CatalystNode spelledOut() {
    return replaced().withShared(new HashMap<>());
  }

  private CatalystNode withShared(Map<String, CatalystNode> shared) {
    if (is("With")) {
      nodes("defs").forEach(def -> shared.put(def.text("id"), def.child().withShared(shared)));
      return child().withShared(shared);
    }
    return is("CommonExpressionRef")
        ? shared.getOrDefault(text("id"), this)
        : shared.isEmpty() ? this : mapChildren(child -> child.withShared(shared));
  }

  /** This expression and its operands at any depth, but not below those that fail the test. */
  public List<CatalystNode> operandsWithin(Predicate<CatalystNode> enter) {
    return descend(
        node -> enter.test(node) && !node.is("PlanExpression") ? node.children() : List.of());
  }

  /** The terms of a condition that are joined by AND. */
  public List<CatalystNode> conjuncts() {
    return is("And")
        ? children().stream().flatMap(child -> child.conjuncts().stream()).toList()
        : List.of(this);
  }

  /**
   * Every plan and expression that it holds. Unlike its children, these include subqueries and
   * CTEs.
   */
  public List<CatalystNode> parts() {
    List<CatalystNode> parts = new ArrayList<>();
    if (target instanceof scala.Product product && !is("LocalRelation")) {
      product.productIterator().foreach(field -> collect(field, parts));
    }
    return parts;
  }

  /** Itself and its parts at any depth, parents first. */
  public List<CatalystNode> tree() {
    return tree(node -> true);
  }

  /** The same, but not below the nodes that fail the test. */
  public List<CatalystNode> tree(Predicate<CatalystNode> enter) {
    return descend(node -> enter.test(node) ? node.parts() : List.of());
  }

  /** The nodes of its {@link #tree} that are of any of these types. */
  public Stream<CatalystNode> find(String... types) {
    return tree().stream().filter(node -> node.is(types));
  }

  public boolean contains(String... types) {
    return find(types).findAny().isPresent();
  }

  private List<CatalystNode> descend(Function<CatalystNode, List<CatalystNode>> below) {
    List<CatalystNode> found = new ArrayList<>();
    Deque<CatalystNode> open = new ArrayDeque<>(List.of(this));
    while (!open.isEmpty()) {
      CatalystNode next = open.pop();
      found.add(next);
      List<CatalystNode> parts = below.apply(next);
      for (int i = parts.size() - 1; i >= 0; i--) {
        open.push(parts.get(i));
      }
    }
    return found;
  }

  /** How many levels it has, counted without recursion. */
  public int depth() {
    int depth = 0;
    for (List<CatalystNode> level = List.of(this); !level.isEmpty(); depth++) {
      level = level.stream().flatMap(node -> node.operands().stream()).toList();
    }
    return depth;
  }

  /** Its parts, but of an expression only those that are evaluated. */
  private List<CatalystNode> operands() {
    return is("Expression") && !is("PlanExpression") ? children() : parts();
  }

  /** The expressions of this plan node at any depth, without what lies inside its subqueries. */
  public List<CatalystNode> expressions() {
    return parts().stream()
        .filter(part -> part.is("Expression"))
        .flatMap(part -> part.tree(node -> !node.is("PlanExpression")).stream())
        .toList();
  }

  @Override
  public String toString() {
    return target.toString();
  }

  private @Nullable Object call(String accessor) {
    try {
      return target.getClass().getMethod(accessor).invoke(target);
    } catch (ReflectiveOperationException e) {
      if (e instanceof InvocationTargetException
          && e.getCause() instanceof RuntimeException cause) {
        throw cause;
      }
      throw new LinkageError("This Spark cannot give " + kind() + "." + accessor, e);
    }
  }

  private static void flatten(@Nullable Object value, List<Object> into) {
    if (value instanceof scala.collection.Iterable<?> many) {
      many.iterator().foreach(into::add);
    } else if (value instanceof scala.collection.Iterator<?> items) {
      items.foreach(item -> into.add(requireNonNullElse(item, Optional.empty())));
    } else if (value instanceof scala.Option<?> option) {
      flatten(option.isDefined() ? option.get() : null, into);
    } else if (value != null) {
      into.add(value);
    }
  }

  private static List<CatalystNode> collect(@Nullable Object field, List<CatalystNode> into) {
    if (field instanceof TreeNode<?>) {
      into.add(new CatalystNode(field));
    } else if (field instanceof scala.collection.Iterable<?> many) {
      many.iterator().foreach(item -> collect(item, into));
    } else if (field instanceof scala.Product product
        && field.getClass().getName().startsWith("scala.")) {
      product.productIterator().foreach(item -> collect(item, into));
    }
    return into;
  }

  private static String nameOf(Class<?> type) {
    String name = type.getName();
    return name.substring(name.lastIndexOf('.') + 1, name.length() - (name.endsWith("$") ? 1 : 0));
  }
}
