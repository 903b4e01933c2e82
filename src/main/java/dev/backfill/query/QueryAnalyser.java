package dev.backfill.query;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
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
  private final Warnings warnings;
  private final List<InputShape> inputs;
  private final EmptyInputs probes;
  private final OutputShape output;
  private final Partition anyPartition;

  QueryAnalyser(
      SparkSession spark,
      Query query,
      Refusals refusals,
      Warnings warnings,
      List<InputShape> inputs,
      OutputShape output) {
    this.spark = spark;
    this.query = query;
    this.refusals = refusals;
    this.warnings = warnings;
    this.inputs = inputs;
    this.probes = new EmptyInputs(inputs);
    this.output = output;
    this.anyPartition = Partition.containing(ANY_TIME, output.grain(), output.zone());
  }

  /**
   * The arguments are what the query knows of itself and its plan does not show.
   *
   * @param seesPartition what makes its plan differ between partitions; null if nothing does
   */
  Analysis inspect(Optional<Unrepeatable> inText, @Nullable String seesPartition) {
    Dataset<Row> rows = query.evaluate(probes.frames(spark), anyPartition);
    requireStorable(rows.schema());
    inText.ifPresent(this::requireAllowed);
    try {
      // Expressions take their settings from the thread's active session.
      return spark.withActive(() -> inspectPlan(rows, inText, seesPartition));
    } catch (StackOverflowError e) {
      throw refusals.invalid(e);
    } catch (LinkageError e) {
      return new Analysis(
          rows.schema(),
          new Batching.PerPartition("this Spark's query plans cannot be read"),
          expectsStrayRows(),
          List.of(warnings.unreadablePlan()),
          List.of(),
          List.of(),
          Set.of());
    }
  }

  /** As far as can be told without the plan. */
  private boolean expectsStrayRows() {
    List<TimeShape> times = inputs.stream().map(InputShape::time).filter(Objects::nonNull).toList();
    return times.isEmpty() || times.stream().anyMatch(TimeShape::widened);
  }

  private Analysis inspectPlan(
      Dataset<Row> rows, Optional<Unrepeatable> inText, @Nullable String seesPartition) {
    CatalystNode root = CatalystNode.analysed(rows);
    requireDeclared(root);
    Optional<Unrepeatable> unrepeatable = inText.or(() -> Unrepeatable.inPlan(root));
    unrepeatable.ifPresent(this::requireAllowed);
    AnalysedPlan plan = new AnalysedPlan(root, probes);
    boolean whole = output.grain() == Grain.NONE;
    List<String> notes =
        new ArrayList<>(whole ? List.of() : TimeJoins.require(plan, output, refusals, warnings));
    Optional<String> unproved = whole ? Optional.empty() : SpanProof.obstacle(plan, output);
    boolean dropsStrayRows = false;
    if (!whole && (unproved.isPresent() || seesPartition != null)) {
      try {
        WindowReach reach =
            new WindowReach(
                plan,
                anyPartition,
                partition -> seesPartition == null ? Optional.of(plan) : planFor(partition),
                output);
        notes.addAll(reach.require(unproved.isEmpty(), refusals, warnings));
        dropsStrayRows = reach.dropsStrayRows();
      } catch (BackfillException e) {
        throw e;
      } catch (RuntimeException | LinkageError e) {
        notes.add(warnings.unchecked());
        dropsStrayRows = expectsStrayRows();
      }
    }
    List<String> unstable = new ArrayList<>(Unstable.in(root));
    if (!unstable.isEmpty() && !output.allowNondeterministic()) {
      notes.add(warnings.unstable(unstable));
    }
    unrepeatable.map(Unrepeatable::what).ifPresent(unstable::add);
    return new Analysis(
        rows.schema(),
        batching(
            rows,
            Optional.ofNullable(seesPartition)
                .or(() -> unrepeatable.map(Unrepeatable::what))
                .or(() -> unproved),
            unstable),
        dropsStrayRows,
        notes,
        unstable,
        Fingerprint.ofFunctionsIn(root),
        Additivity.exceptionsIn(plan));
  }

  private Batching batching(Dataset<Row> rows, Optional<String> unproved, List<String> unstable) {
    if (unproved.isEmpty()) {
      return new Batching.Proved();
    }
    if (output.grain() == Grain.NONE || !(query instanceof SqlQuery sql)) {
      return new Batching.PerPartition(unproved.get());
    }
    // Labelling moves rows about, and so could change what depends on their order.
    return unstable.isEmpty()
        ? new LabellingTrial(spark, sql, inputs, anyPartition).decide(rows, unproved.get())
        : new Batching.PerPartition(unstable.get(0));
  }

  /** Empty where a class has no answer for a made-up partition. */
  private Optional<AnalysedPlan> planFor(Partition partition) {
    try {
      Dataset<Row> rows = query.evaluate(probes.frames(spark), partition);
      requireStorable(rows.schema());
      return Optional.of(new AnalysedPlan(CatalystNode.analysed(rows), probes));
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private void requireAllowed(Unrepeatable found) {
    if (!output.allowNondeterministic()) {
      throw refusals.unrepeatable(found);
    }
  }

  private void requireDeclared(CatalystNode plan) {
    for (CatalystNode node : plan.tree()) {
      if (node.is("View") && node.tree().stream().allMatch(part -> probes.at(part) == null)) {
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
      if (holdsVoid(field.dataType())) {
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
    if (!TimeKeys.isTemporal(type)
        && !(type instanceof StringType)
        && !(type instanceof NumericType && output.format() != null)) {
      throw refusals.partitionType(output.partitionColumn(), type);
    }
  }

  private static boolean holdsVoid(DataType type) {
    if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).anyMatch(field -> holdsVoid(field.dataType()));
    } else if (type instanceof MapType map) {
      return holdsVoid(map.keyType()) || holdsVoid(map.valueType());
    }
    return type instanceof ArrayType array
        ? holdsVoid(array.elementType())
        : type.equals(DataTypes.NullType);
  }
}
