package dev.backfill.query;

import static java.util.stream.Collectors.toSet;

import dev.backfill.api.BackfillException;
import dev.backfill.query.catalyst.Additivity;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.catalyst.Obstacle;
import dev.backfill.query.catalyst.OrderDependence;
import dev.backfill.query.label.LabellingTrial;
import dev.backfill.query.proof.Question;
import dev.backfill.query.proof.WindowAnalysis;
import dev.backfill.query.sql.Fingerprint;
import dev.backfill.query.sql.Nondeterminism;
import dev.backfill.query.sql.Refusals;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Analyses a query over empty inputs: first the refusals, then the proof. */
final class QueryAnalyser {
  private static final Instant ANY_TIME = Instant.parse("2024-01-15T12:00:00Z");
  private static final Set<String> OWN_LEAVES =
      Set.of(
          "LocalRelation",
          "OneRowRelation",
          "Range",
          "ResolvedInlineTable",
          "CTERelationRef",
          "UnionLoopRef");

  private final SparkSession spark;
  private final Query query;
  private final Refusals refusals;

  private final List<InputShape> inputs;

  private final OutputShape output;
  private final Partition anyPartition;

  QueryAnalyser(
      SparkSession spark,
      Query query,
      Refusals refusals,
      List<InputShape> inputs,
      OutputShape output) {
    this.spark = spark;
    this.query = query;
    this.refusals = refusals;

    this.inputs = inputs;

    this.output = output;
    this.anyPartition = Partition.containing(ANY_TIME, output.grain(), output.zone());
  }

  /**
   * Refuses the query, or tells how to run it.
   *
   * @param inText a use of the clock that only the query's text shows
   * @param seesPartition what makes its plan differ between partitions; null if nothing does
   */
  Analysis inspect(Optional<Nondeterminism> inText, @Nullable String seesPartition) {
    Dataset<Row> rows = query.evaluate(AnalysedPlan.emptyInputs(spark, inputs), anyPartition);
    requireStorable(rows.schema());
    inText.ifPresent(this::requireAllowed);
    try {
      // Expressions take their settings from the thread's active session.
      return spark.withActive(() -> inspectPlan(rows, inText, seesPartition));
    } catch (StackOverflowError e) {
      throw refusals.invalid(e);
    } catch (LinkageError e) {
      return unread(
          rows,
          "this Spark's query plans cannot be read",
          List.of(
              refusals.table()
                  + ": this Spark's query plans cannot be read, so changes to the SQL functions that it calls are not seen."));
    } catch (Obstacle e) {
      return unread(rows, e.phrase(), List.of());
    }
  }

  /** For a plan that cannot be read. Nothing is proved, so each input must state its window. */
  private Analysis unread(Dataset<Row> rows, String why, List<String> warnings) {
    List<InputShape> windowed = inputs.stream().filter(input -> input.time() != null).toList();
    Question.refuseIfAny(
        refusals,
        windowed.stream()
            .filter(input -> !input.windowStated())
            .map(input -> Question.ofUnread(input, output.grain(), why))
            .toList());
    return new Analysis(
        rows.schema(),
        new Batching.PerPartition(why),
        windowed.stream().allMatch(InputShape::isWidened),
        List.of(),
        Set.of(),
        Set.of(),
        warnings,
        List.of(),
        List.of(),
        Set.of(),
        Map.of());
  }

  private Analysis inspectPlan(
      Dataset<Row> rows, Optional<Nondeterminism> inText, @Nullable String seesPartition) {
    CatalystNode root = CatalystNode.analysed(rows);
    requireDeclared(root);
    Optional<Nondeterminism> unrepeatable = inText.or(() -> Nondeterminism.inPlan(root));
    unrepeatable.ifPresent(this::requireAllowed);

    AnalysedPlan plan = new AnalysedPlan(root, inputs, anyPartition, literal -> false);
    WindowAnalysis windows =
        new WindowAnalysis(
            plan,
            partition ->
                seesPartition == null
                    ? Optional.of(new AnalysedPlan(root, inputs, partition, literal -> false))
                    : planFor(partition, root),
            seesPartition != null,
            output);
    Question.refuseIfAny(refusals, windows.questions());

    List<String> unstable = new ArrayList<>(OrderDependence.in(root));
    List<String> notes =
        unstable.isEmpty() || output.allowNondeterministic()
            ? List.of()
            : List.of(
                "%s: a rerun or another batch size may give other rows, because of %s. If that is acceptable, allow-nondeterministic = true says so."
                    .formatted(refusals.table(), String.join("; ", unstable)));
    unrepeatable.map(Nondeterminism::what).ifPresent(unstable::add);
    Batching batching =
        Optional.ofNullable(seesPartition)
            .or(() -> unrepeatable.map(Nondeterminism::what))
            .or(windows::unproved)
            .map(unproved -> labelledOrNot(rows, unproved, unstable))
            .or(() -> obstacleOfSnapshots(rows, unstable))
            .orElseGet(
                () ->
                    new Batching.Proved(
                        windows.givesOnlyOwnRows()
                            && inputs.stream().noneMatch(InputShape::isWidened)));
    return new Analysis(
        rows.schema(),
        batching,
        windows.dropsStrayRows(inputs),
        windows.rowDays(),
        windows.proved(),
        windows.takenOnTrust(),
        notes,
        unstable,
        Fingerprint.ofFunctionsIn(root),
        Additivity.exceptionsIn(plan, windows.dayIsPartition()),
        // A class may read other columns for another partition.
        query instanceof SqlQuery && unrepeatable.isEmpty()
            ? InputUse.in(root, plan, inputs)
            : Map.of());
  }

  /**
   * Even a proved query has to be labelled where the partitions of a batch see different captures.
   */
  private Optional<Batching> obstacleOfSnapshots(Dataset<Row> rows, List<String> unstable) {
    return inputs.stream()
        .filter(input -> input.isAsOf() && output.grain() != Grain.NONE)
        .findFirst()
        .map(snapshot -> labelledOrNot(rows, "the snapshot " + snapshot.name(), unstable))
        .filter(Batching.PerPartition.class::isInstance);
  }

  private Batching labelledOrNot(Dataset<Row> rows, String unproved, List<String> unstable) {
    if (output.grain() == Grain.NONE || !(query instanceof SqlQuery sql)) {
      return new Batching.PerPartition(unproved);
    }
    // Labelling moves rows about, and so could change what depends on their order.
    return unstable.isEmpty()
        ? new LabellingTrial(spark, inputs, anyPartition, sql.usesTime(), sql::withStandIns)
            .decide(rows, unproved)
        : new Batching.PerPartition(unstable.get(0));
  }

  /**
   * The plan for a made-up partition; empty where a class fails for it. A literal that {@code
   * other}, the plan for another partition, lacks is taken to come from the partition.
   */
  private Optional<AnalysedPlan> planFor(Partition partition, CatalystNode other) {
    Set<String> fixed = other.find("Literal").map(CatalystNode::toString).collect(toSet());
    try {
      Dataset<Row> rows = query.evaluate(AnalysedPlan.emptyInputs(spark, inputs), partition);
      requireStorable(rows.schema());
      return Optional.of(
          new AnalysedPlan(
              CatalystNode.analysed(rows),
              inputs,
              partition,
              literal -> !fixed.contains(literal.toString())));
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private void requireAllowed(Nondeterminism found) {
    if (!output.allowNondeterministic()) {
      throw refusals.unrepeatable(found);
    }
  }

  private void requireDeclared(CatalystNode plan) {
    for (CatalystNode node : plan.tree()) {
      if (node.is("View")
          && node.tree().stream().allMatch(part -> AnalysedPlan.inputAt(part, inputs).isEmpty())) {
        throw refusals.undeclared("the view " + node.node("desc").text("identifier"), node.line());
      } else if (node.is("ScriptTransformation")) {
        throw refusals.notAQuery("it runs a script with TRANSFORM", node.line());
      } else if (node.is("LogicalPlan")
          && node.children().isEmpty()
          && !OWN_LEAVES.contains(node.kind())) {
        throw refusals.undeclared(
            "a table or file directly ("
                + node.toString().lines().findFirst().orElse("").replaceAll("#\\d+L?", "")
                + ")",
            node.line());
      }
    }
  }

  private void requireStorable(StructType schema) {
    Map<String, DataType> types = new HashMap<>();
    for (StructField field : schema.fields()) {
      if (types.put(field.name().toLowerCase(Locale.ROOT), field.dataType()) != null) {
        throw refusals.duplicateColumn(field.name());
      }
      if (field.dataType().existsRecursively(DataTypes.NullType::equals)) {
        throw refusals.untypedColumn(field.name());
      }
    }
    if (output.grain() == Grain.NONE) {
      return;
    }
    DataType type = types.get(output.partitionColumn().toLowerCase(Locale.ROOT));
    if (type == null) {
      throw refusals.missingColumn(output.partitionColumn(), List.of(schema.fieldNames()));
    }
    if (!SafeCast.isTemporal(type)
        && !(type instanceof StringType)
        && !(type instanceof NumericType && output.format() != null)) {
      throw refusals.partitionType(output.partitionColumn(), type);
    }
  }
}
