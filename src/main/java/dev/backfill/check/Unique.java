package dev.backfill.check;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.rows.Layout;
import dev.backfill.time.Grain;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** No two rows of the whole table agree in these columns. */
record Unique(List<String> columns) implements Check {
  @Override
  public String name() {
    return "unique";
  }

  @Override
  public boolean isSet() {
    return !columns.isEmpty();
  }

  @Override
  public boolean isTableWide() {
    return true;
  }

  @Override
  public void validate(Layout layout) {
    columns.forEach(column -> layout.requireField(column, keyIn(layout)));
  }

  @Override
  public void run(CheckRun run) {
    Layout layout = run.layout();
    Column[] key = CheckRun.columns(columns.stream());
    Column holders = functions.collect_set(col(Layout.PARTITION)).as("holders");
    Dataset<Row> repeated =
        run.rows()
            .groupBy(functions.struct(key).as("key"))
            .agg(expr("count(*) AS n"), holders)
            .where("n > 1")
            .selectExpr(
                "key.*",
                "n AS `rows with it`",
                layout.time() == null
                    ? "'all' AS `in`"
                    : "transform(sort_array(holders), start -> date_format(timestamp_seconds(start), '%s')) AS `in`"
                        .formatted(
                            layout.grain() == Grain.HOUR ? "yyyy-MM-dd HH:mm" : "yyyy-MM-dd"),
                "explode(holders) AS " + Layout.PARTITION);
    run.failRows(name(), "repeated " + String.join(", ", columns), repeated);
  }
}
