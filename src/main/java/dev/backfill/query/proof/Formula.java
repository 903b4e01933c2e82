package dev.backfill.query.proof;

import static java.util.Objects.requireNonNull;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.ColumnOrigin;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.PlanStep;
import dev.backfill.query.catalyst.Term;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * An expression that depends on nothing but one or two dates, ready to be tried on any times. Spark
 * evaluates it, so it does not matter how a query spells its arithmetic on dates.
 */
final class Formula {
  /** Aliases that each use the last one twice would otherwise expand without end. */
  private static final int MOST_NODES = 2_000;

  /** What needs more than one row, or cannot be evaluated out of its place. */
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

  private static final Set<String> CHOICES = Set.of("CaseWhen", "If", "Least", "Greatest");

  private final Partition partition;
  private final Function<ColumnOrigin, Optional<CatalystNode>> standIn;
  private final List<ColumnOrigin> dates;
  private final List<ColumnOrigin> slots = new ArrayList<>();
  private final List<Function<Instant, Object>> values = new ArrayList<>();
  private @Nullable Expression expression;
  private boolean usesPartition;
  private boolean isExact = true;
  private int nodes;

  private Formula(
      Term term,
      List<ColumnOrigin> dates,
      @Nullable Function<ColumnOrigin, Optional<CatalystNode>> standIn) {
    this.partition = term.step().plan().partition();
    this.dates = dates;
    this.standIn = standIn == null ? this::slotFor : standIn;
  }

  /** Empty if the term needs anything besides constants and these dates. */
  static Optional<Formula> of(Term term, ColumnOrigin... dates) {
    Formula formula = new Formula(term, List.of(dates), null);
    formula.expression = formula.attempt(term).map(CatalystNode::expression).orElse(null);
    return Optional.of(formula).filter(built -> built.expression != null);
  }

  /** The term in the columns of one scan; empty if it needs anything else, or the partition. */
  static Optional<CatalystNode> overColumnsOf(PlanStep scan, Term term) {
    Formula formula =
        new Formula(
            term,
            scan.output(),
            column ->
                Optional.of(column).filter(own -> own.step() == scan).map(ColumnOrigin::attribute));
    return formula.attempt(term).filter(built -> formula.isExact && !formula.usesPartition);
  }

  boolean uses(ColumnOrigin date) {
    return slots.contains(date);
  }

  boolean isConstant() {
    return slots.isEmpty() && !usesPartition;
  }

  boolean usesPartition() {
    return usesPartition;
  }

  /** False where it takes a guess at what is meant. */
  boolean isExact() {
    return isExact;
  }

  /** Whether it chooses between values, and so may behave otherwise in a partition not tried. */
  boolean chooses() {
    return new CatalystNode(requireNonNull(expression))
        .tree().stream().anyMatch(part -> CHOICES.contains(part.kind()));
  }

  /** Its value in Catalyst's form; empty for NULL, and where Spark raises an error. */
  Optional<Object> at(Instant first, Instant second) {
    try {
      Object[] row = new Object[slots.size()];
      for (int i = 0; i < row.length; i++) {
        row[i] = values.get(i).apply(slots.get(i) == dates.get(0) ? first : second);
      }
      return Optional.ofNullable(requireNonNull(expression).eval(new GenericInternalRow(row)));
    } catch (Exception e) { // Spark throws checked exceptions without declaring them.
      return Optional.empty();
    }
  }

  Optional<Object> at(Instant time) {
    return at(time, time);
  }

  private Optional<CatalystNode> slotFor(ColumnOrigin column) {
    DataType type = column.attribute().type();
    if (!dates.contains(column.timeOrItself())
        || !(column.isDate() || type instanceof StringType)) {
      return Optional.empty();
    }
    slots.add(column.timeOrItself());
    values.add(new TimeValues(partition.start().getZone()).ofColumn(column));
    return Optional.of(new CatalystNode(new BoundReference(slots.size() - 1, type, true)));
  }

  private Optional<CatalystNode> attempt(Term term) {
    int slotsBefore = slots.size();
    boolean usedPartition = usesPartition;
    try {
      return Optional.of(build(term));
    } catch (Obstacle e) {
      slots.subList(slotsBefore, slots.size()).clear();
      values.subList(slotsBefore, values.size()).clear();
      usesPartition = usedPartition;
      return Optional.empty();
    }
  }

  /** Writes aliases out, down to stored columns. */
  private CatalystNode build(Term term) {
    Obstacle.require(++nodes <= MOST_NODES, "its size");
    ColumnOrigin column = term.column();
    if (column != null) {
      return (column.definitions().isEmpty() || column.isSeries()
              ? standIn.apply(column)
              : column.definitions().size() == 1
                  ? Optional.of(build(column.definitions().get(0)))
                  : ownAmong(column.definitions()))
          .orElseThrow(() -> new Obstacle("another column"));
    }
    CatalystNode node = term.node().spelledOut();
    Obstacle.require(
        NOT_EVALUATED.stream().noneMatch(node::is) && !node.is("Attribute"), node.kind());
    if (node.is("Literal")) {
      usesPartition |= term.step().plan().isParameter(node);
      return node;
    } else if (node.is("Alias") || node.is("SQLScalarFunction")) {
      return build(term.with(node.child()));
    } else if (node.is("Coalesce")
        && term.uses().columns().size() > 1
        && term.uses().columns().stream().allMatch(ColumnOrigin::isTime)) {
      // The day of an outer join.
      isExact = false;
      return ownAmong(term.with(node).children())
          .orElseThrow(() -> new Obstacle("another input's time"));
    }
    return withoutWindowEnd(node.mapChildren(child -> build(term.with(child))));
  }

  /** Of the branches of a UNION, the one that these dates' rows take. */
  private Optional<CatalystNode> ownAmong(List<Term> branches) {
    return branches.stream()
        .filter(branch -> !Collections.disjoint(branch.uses().columns(), dates))
        .flatMap(branch -> attempt(branch).stream())
        .findFirst();
  }

  /** People who write BETWEEN :window_start AND :window_end do not mean the next day too. */
  private CatalystNode withoutWindowEnd(CatalystNode test) {
    boolean endsOnLeft = test.is("GreaterThanOrEqual") && isWindowEnd(test.node("left"));
    if (!endsOnLeft && !(test.is("LessThanOrEqual") && isWindowEnd(test.node("right")))) {
      return test;
    }
    isExact = false;
    return Catalyst.expression(
        endsOnLeft ? "GreaterThan" : "LessThan", test.node("left"), test.node("right"));
  }

  private boolean isWindowEnd(CatalystNode node) {
    if (node.is("DateFormatClass") && node.node("right").toString().contains("d")) {
      return partition.grain() != Grain.HOUR && isWindowEnd(node.node("left"));
    }
    return node.is("Cast")
        ? isWindowEnd(node.child())
        : node.expression() instanceof Literal literal
            && TimeValues.of(partition.end(), DataTypes.TimestampType, null)
                .equals(literal.value());
  }
}
