package dev.backfill.query;

import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * An expression that depends on nothing but the times of one or two rows, ready to be tried on any
 * times. Spark evaluates it, so it does not matter how a query spells its arithmetic on dates.
 */
final class Formula {
  /** Aliases that each use the last one twice would otherwise expand without end. */
  private static final int MOST_NODES = 2_000;

  /** What needs more than one row, or would run the user's own code. */
  private static final List<String> NOT_EVALUATED =
      List.of(
          "AggregateExpression",
          "WindowExpression",
          "PlanExpression",
          "Generator",
          "HigherOrderFunction",
          "UserDefinedExpression",
          "Nondeterministic",
          "CallMethodViaReflection");

  /** Whose time a column holds: that of the row that is sought, or of the row that seeks it. */
  enum Role {
    SOUGHT,
    SEEKER
  }

  /**
   * The made-up partition for which a plan was analysed.
   *
   * @param fixedLiterals the literals of the plan for another partition; any other literal must
   *     come from this one
   */
  record Probe(Partition partition, Set<String> fixedLiterals) {
    boolean gave(CatalystNode literal) {
      return !fixedLiterals.contains(literal.toString());
    }
  }

  private record Slot(Role role, Function<Instant, Object> valueAt) {}

  private final Expression expression;
  private final List<Slot> slots;
  private final boolean usesPartition;

  private Formula(Expression expression, List<Slot> slots, boolean usesPartition) {
    this.expression = expression;
    this.slots = slots;
    this.usesPartition = usesPartition;
  }

  /** Empty if the term needs anything besides constants and the times of these scans. */
  static Optional<Formula> of(Term term, Map<Scan, Role> roles, Probe probe) {
    Builder builder = new Builder(probe);
    return builder
        .attempt(term, roles)
        .map(built -> new Formula(built, builder.slots, builder.usesPartition));
  }

  boolean uses(Role role) {
    return slots.stream().anyMatch(slot -> slot.role() == role);
  }

  boolean isConstant() {
    return slots.isEmpty() && !usesPartition;
  }

  boolean usesPartition() {
    return usesPartition;
  }

  /** Its value in Catalyst's form; empty for NULL, and where Spark raises an error. */
  Optional<Object> at(Instant sought, Instant seeker) {
    try {
      Object[] row = new Object[slots.size()];
      for (int i = 0; i < row.length; i++) {
        Slot slot = slots.get(i);
        row[i] = slot.valueAt().apply(slot.role() == Role.SOUGHT ? sought : seeker);
      }
      return Optional.ofNullable(expression.eval(new GenericInternalRow(row)));
    } catch (Exception e) { // Spark throws checked exceptions without declaring them.
      return Optional.empty();
    }
  }

  Optional<Object> at(Instant time) {
    return at(time, time);
  }

  /** Writes aliases out, down to the scans' time columns. */
  private static final class Builder {
    private final Probe probe;
    private final List<Slot> slots = new ArrayList<>();
    private final Map<String, Term> shared = new HashMap<>();
    private boolean usesPartition;
    private int nodes;

    Builder(Probe probe) {
      this.probe = probe;
    }

    Optional<Expression> attempt(Term term, Map<Scan, Role> roles) {
      int slotsBefore = slots.size();
      boolean usedPartition = usesPartition;
      try {
        return Optional.of(build(term, roles));
      } catch (NotAFormula e) {
        slots.subList(slotsBefore, slots.size()).clear();
        usesPartition = usedPartition;
        return Optional.empty();
      }
    }

    private Expression build(Term term, Map<Scan, Role> roles) {
      CatalystNode node = term.node().replaced();
      if (++nodes > MOST_NODES) {
        throw new NotAFormula();
      } else if (!Term.idOf(node).isEmpty()) {
        return column(node, term.scope().get(node.id()), roles);
      } else if (node.is("Literal")) {
        usesPartition |= probe.gave(node);
        return node.expression();
      } else if (node.is("Alias") || node.is("SQLScalarFunction") || node.is("With")) {
        if (node.is("With")) {
          node.nodes("defs")
              .forEach(def -> shared.put(def.text("id"), term.with(def.node("child"))));
        }
        return build(term.with(node.node("child")), roles);
      } else if (node.is("CommonExpressionRef")) {
        return build(present(shared.get(node.text("id"))), roles);
      } else if (Term.picksOneValue(node)) {
        return build(term.with(node.node("aggregateFunction").children().get(0)), roles);
      } else if (NOT_EVALUATED.stream().anyMatch(node::is)) {
        throw new NotAFormula();
      }
      Stream<Term> alternatives =
          node.is("Coalesce") ? node.children().stream().map(term::with) : Stream.empty();
      return firstWithTime(alternatives.toList(), roles)
          .orElseGet(() -> rebuilt(term.with(node), roles));
    }

    private Expression rebuilt(Term term, Map<Scan, Role> roles) {
      Expression built =
          term.node()
              .expression()
              .mapChildren(child -> build(term.with(new CatalystNode(child)), roles));
      // People who write BETWEEN :window_start AND :window_end do not mean the next day too.
      if (built instanceof GreaterThanOrEqual bound
          && isWindowEnd(new CatalystNode(bound.left()))) {
        return new LessThan(bound.right(), bound.left());
      }
      return built instanceof LessThanOrEqual bound && isWindowEnd(new CatalystNode(bound.right()))
          ? new LessThan(bound.left(), bound.right())
          : built;
    }

    private boolean isWindowEnd(CatalystNode node) {
      if (node.is("DateFormatClass") && node.node("right").toString().contains("d")) {
        return probe.partition().grain() != Grain.HOUR && isWindowEnd(node.node("left"));
      }
      return node.is("Cast")
          ? isWindowEnd(node.node("child"))
          : node.expression() instanceof Literal literal
              && TimeValues.of(probe.partition().end(), DataTypes.TimestampType, null)
                  .equals(literal.value());
    }

    private Expression column(
        CatalystNode reference, @Nullable ColumnOrigin known, Map<Scan, Role> roles) {
      ColumnOrigin column = present(known);
      Function<Instant, Object> valueAt = column.valueAt();
      if (valueAt != null) {
        slots.add(new Slot(present(roles.get(column.times().iterator().next())), valueAt));
        return new BoundReference(slots.size() - 1, reference.type(), true);
      }
      Map<Scan, Role> inner = new HashMap<>(column.pickedFrom().isEmpty() ? roles : Map.of());
      column
          .pickedFrom()
          .forEach((picked, original) -> inner.compute(original, (key, old) -> roles.get(picked)));
      return column.definitions().size() == 1
          ? build(column.definitions().get(0), inner)
          : firstWithTime(column.definitions(), inner).orElseThrow(NotAFormula::new);
    }

    /** Of the branches of a UNION or a coalesce, the one that these scans' rows take. */
    private Optional<Expression> firstWithTime(List<Term> alternatives, Map<Scan, Role> roles) {
      return alternatives.stream()
          .filter(term -> term.times().stream().anyMatch(roles::containsKey))
          .map(term -> attempt(term, roles))
          .flatMap(Optional::stream)
          .findFirst();
    }

    private static <T> T present(@Nullable T value) {
      if (value == null) {
        throw new NotAFormula();
      }
      return value;
    }
  }

  private static final class NotAFormula extends RuntimeException {
    private static final long serialVersionUID = 1L;

    NotAFormula() {
      super(null, null, false, false);
    }
  }
}
