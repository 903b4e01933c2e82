package dev.backfill.query.catalyst;

import static java.util.Objects.requireNonNull;

import dev.backfill.query.InputShape;
import dev.backfill.time.Partition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A query's analysed plan for one partition, as {@link PlanStep}s. The query must have been
 * evaluated on {@link #emptyInputs}, whose aliases tell the inputs apart in the plan.
 */
public final class AnalysedPlan {
  /** CTEs that each read the last one twice double the steps each time. */
  private static final int MOST_STEPS = 50_000;

  private static final String INPUT_ALIAS = "backfill input ";

  private final List<InputShape> inputs;
  private final Partition partition;
  private final Predicate<CatalystNode> isParameter;
  private final Map<String, CatalystNode> ctes = new HashMap<>();
  private final List<PlanStep> steps = new ArrayList<>();
  private final PlanStep root;

  /** {@code isParameter} tells the literals that came from the partition. */
  public AnalysedPlan(
      CatalystNode plan,
      List<InputShape> inputs,
      Partition partition,
      Predicate<CatalystNode> isParameter) {
    this.inputs = inputs;
    this.partition = partition;
    this.isParameter = isParameter;
    plan.find("CTERelationDef").forEach(cte -> ctes.put(cte.text("id"), cte.child()));
    this.root = new PlanStep(this, plan, null, Map.of());
  }

  /** A frame without rows for each input, by lower-case name. */
  public static Map<String, Dataset<Row>> emptyInputs(SparkSession spark, List<InputShape> inputs) {
    Map<String, Dataset<Row>> frames = new HashMap<>();
    for (InputShape input : inputs) {
      Dataset<Row> rows = spark.createDataFrame(List.<Row>of(), input.schema());
      frames.put(input.key(), rows.alias(INPUT_ALIAS + input.key()));
    }
    return frames;
  }

  /** The input that this node of a plan stands for, if any. */
  public static Optional<InputShape> inputAt(CatalystNode node, List<InputShape> inputs) {
    String alias = node.is("SubqueryAlias") ? node.text("alias") : "";
    return inputs.stream().filter(input -> alias.equals(INPUT_ALIAS + input.key())).findFirst();
  }

  public PlanStep root() {
    return root;
  }

  /** Parents first. */
  public List<PlanStep> steps() {
    return steps;
  }

  public Partition partition() {
    return partition;
  }

  /** Each place where it reads a windowed input. */
  public List<PlanStep> scansOf(InputShape input) {
    return root.scans().stream().filter(scan -> scan.input().equals(input)).toList();
  }

  public boolean isParameter(CatalystNode literal) {
    return isParameter.test(literal);
  }

  /** The result's column of that name. */
  public ColumnOrigin column(String name) {
    List<CatalystNode> columns = root.node().output();
    return IntStream.range(0, columns.size())
        .filter(i -> columns.get(i).text("name").equalsIgnoreCase(name))
        .mapToObj(root.output()::get)
        .findFirst()
        .orElseThrow();
  }

  List<InputShape> inputs() {
    return inputs;
  }

  /** A node's children, where a CTE's body is the child of each reference to it. */
  List<CatalystNode> childrenOf(CatalystNode node) {
    if (node.is("CTERelationRef")) {
      return List.of(requireNonNull(ctes.get(node.text("cteId")), "a CTE without a definition"));
    }
    return node.is("WithCTE") ? List.of(node.node("plan")) : node.children();
  }

  public void add(PlanStep step) {
    Obstacle.require(steps.size() < MOST_STEPS, "a plan of more than 50,000 steps");
    steps.add(step);
  }
}
