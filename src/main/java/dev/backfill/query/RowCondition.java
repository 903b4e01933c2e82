package dev.backfill.query;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.sql.Nondeterminism;
import dev.backfill.query.sql.Refusals;
import dev.backfill.query.sql.SqlText;
import dev.backfill.query.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** The condition of {@code --where}: a deterministic expression on one row. */
public final class RowCondition {
  private RowCondition() {}

  /** The columns that a parsed condition reads. */
  public static List<String> columnsOf(SparkSession spark, StructType schema, Column condition) {
    return CatalystNode.analysed(spark.createDataFrame(List.<Row>of(), schema).where(condition))
        .node("condition")
        .nodes("references")
        .stream()
        .map(column -> column.text("name"))
        .sorted()
        .toList();
  }

  /** True where the condition holds, and false where it does not or is NULL. */
  public static Column parse(SparkSession spark, String table, StructType schema, String typed) {
    SqlText text = new SqlText(typed, "--where", 1);
    Function<String, BackfillException> refusal =
        cause ->
            BackfillException.refused(
                "Cannot apply --where to " + table + ".",
                cause + ".",
                "write a SQL condition on its columns, as in \"country = 'DE'\". They are: "
                    + String.join(", ", schema.fieldNames())
                    + ".");
    Statement.requireShallow(text.tokens(), new Refusals("--where", line -> ""));
    Optional<Nondeterminism> unrepeatable;
    Column condition;
    try {
      // Before the analysis, which would look up the tables of a subquery.
      if (new CatalystNode(spark.sessionState().sqlParser().parseExpression(text.sql()))
          .contains("PlanExpression")) {
        throw refusal.apply("it holds a subquery");
      }
      condition = expr(text.sql());
      CatalystNode plan =
          CatalystNode.analysed(spark.createDataFrame(List.<Row>of(), schema).where(condition));
      if (!plan.is("Filter")) {
        throw refusal.apply("it looks at more than one row");
      }
      unrepeatable = Nondeterminism.inText(text.tokens()).or(() -> Nondeterminism.inPlan(plan));
    } catch (AnalysisException e) {
      throw refusal.apply(e.message().replaceFirst("\\.?\\s*SQLSTATE: \\w+", "").strip());
    }
    if (unrepeatable.isPresent()) {
      throw refusal.apply(
          "it uses " + unrepeatable.get().what() + ", so it could take other rows each time");
    }
    return functions.coalesce(condition, lit(false));
  }
}
