package dev.backfill.query;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The day that a query takes from another column of an input's row than its time. The cut is
 * harmless only while the two agree, which a run checks.
 */
public final class RowDay {
  private final String input;
  private final List<CatalystNode> conditions;
  private final CatalystNode day;

  RowDay(String input, List<CatalystNode> conditions, CatalystNode day) {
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
        Catalyst.plan(
            "Project",
            Catalyst.plus(columns, Catalyst.expression("Alias", over(columns, day), name)),
            plan));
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
