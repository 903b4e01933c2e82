package dev.backfill.query.catalyst;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * An expression in a step of a plan.
 *
 * @param column the column or scalar subquery that it refers to, if that is all it does
 */
public record Term(CatalystNode node, PlanStep step, @Nullable ColumnOrigin column) {

  /**
   * What a value is made from. A condition inside it only chooses, and a count or a sum is no date
   * whatever it counts, so neither adds anything.
   *
   * @param columns stored columns and date spines
   * @param partition whether it moves with the partition
   * @param dates how many dates go into it, up to 2
   * @param picked whether one of those was picked from many rows, as by {@code min()}
   */
  public record Uses(Set<ColumnOrigin> columns, boolean partition, int dates, boolean picked) {
    public static final Uses NONE = new Uses(Set.of(), false, 0, false);

    Uses and(Uses other) {
      return merge(other, Math.min(2, dates + other.dates));
    }

    Uses or(Uses other) {
      return merge(other, Math.max(dates, other.dates));
    }

    private Uses merge(Uses other, int newDates) {
      Set<ColumnOrigin> all = new LinkedHashSet<>(columns);
      all.addAll(other.columns);
      return new Uses(all, partition || other.partition, newDates, picked || other.picked);
    }
  }

  Term(CatalystNode node, PlanStep step) {
    this(
        node,
        step,
        node.is("AttributeReference", "OuterReference", "ScalarSubquery")
            ? step.column(node.id())
            : null);
  }

  /** Whether the node is an aggregate that returns one of the values it is given. */
  public static boolean picksOneValue(CatalystNode node) {
    return node.is("AggregateExpression")
        && node.node("aggregateFunction").is("Min", "Max", "First", "Last", "AnyValue", "MaxMinBy");
  }

  public Term with(CatalystNode other) {
    return new Term(other, step);
  }

  public List<Term> children() {
    return node.children().stream().map(this::with).toList();
  }

  /** The line of the SQL, or 0. */
  public int line() {
    return node.line() > 0 ? node.line() : step.node().line();
  }

  /** Its terms that are joined by AND, which BETWEEN's two bounds are too. */
  List<Term> conjuncts() {
    return node.is("Between")
        ? with(node.spelledOut()).conjuncts()
        : node.is("And")
            ? children().stream().flatMap(child -> child.conjuncts().stream()).toList()
            : List.of(this);
  }

  /** The comparisons that a condition joins by AND, OR and NOT. */
  public List<Term> comparisons() {
    return conjuncts().stream()
        .flatMap(
            term ->
                term.node.is("Or") || term.node.is("Not")
                    ? term.children().stream().flatMap(child -> child.comparisons().stream())
                    : Stream.of(term))
        .toList();
  }

  public Uses uses() {
    return column != null ? column.uses() : node.isCondition() ? Uses.NONE : operands();
  }

  /** As {@link #uses}, except that a condition gives what it compares. */
  public Uses operands() {
    if (column != null) {
      return column.uses();
    } else if (node.is("Literal")) {
      return new Uses(Set.of(), step.plan().isParameter(node), 0, false);
    } else if (node.is("PlanExpression", "WindowSpecDefinition", "RankLike")
        || (node.is("AggregateExpression")
            && node.type() instanceof NumericType
            && !picksOneValue(node))) {
      return Uses.NONE;
    }
    Uses uses = children().stream().map(Term::uses).reduce(Uses.NONE, Uses::and);
    return uses.dates > 0 && node.is("AggregateExpression", "WindowExpression")
        ? new Uses(uses.columns, uses.partition, uses.dates, true)
        : uses;
  }
}
