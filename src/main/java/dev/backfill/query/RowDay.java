package dev.backfill.query;

import static dev.backfill.query.catalyst.Catalyst.expression;
import static dev.backfill.query.catalyst.Catalyst.plus;
import static dev.backfill.query.catalyst.Catalyst.project;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The partition column of a query that takes it from another column than the input's time, such as
 * {@code shipped} for orders cut by {@code ordered}. Cutting the input is harmless only while the
 * two fall in the same partition, so a run checks that.
 */
public final class RowDay {
  private final String input;
  private final List<CatalystNode> conditions;
  private final CatalystNode day;

  public RowDay(String input, List<CatalystNode> conditions, CatalystNode day) {
    this.input = input;
    this.conditions = conditions;
    this.day = day;
  }

  public String input() {
    return input;
  }

  /** The input's rows that the query takes, with their day as one more column of that name. */
  public Dataset<Row> addTo(Dataset<Row> rows, String name) {
    CatalystNode plan = CatalystNode.analysed(rows);
    List<CatalystNode> columns = plan.output();
    for (CatalystNode condition : conditions) {
      plan = Catalyst.plan("Filter", over(columns, condition), plan);
    }
    return Catalyst.frame(
        rows.sparkSession(),
        project(plus(columns, expression("Alias", over(columns, day), name)), plan));
  }

  private static CatalystNode over(List<CatalystNode> columns, CatalystNode value) {
    return value.is("Attribute")
        ? columns.stream()
            .filter(column -> column.text("name").equalsIgnoreCase(value.text("name")))
            .findFirst()
            .orElseThrow()
        : value.mapChildren(child -> over(columns, child));
  }
}
