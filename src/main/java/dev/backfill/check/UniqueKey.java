package dev.backfill.check;

import static org.apache.spark.sql.functions.expr;

import dev.backfill.rows.Layout;
import java.util.List;
import java.util.stream.Stream;

/** No two rows of a partition have the same {@code key}. */
record UniqueKey(List<String> columns) implements Check {
  @Override
  public String name() {
    return "key";
  }

  @Override
  public boolean isSet() {
    return !columns.isEmpty();
  }

  @Override
  public void validate(Layout layout) {
    columns.forEach(column -> layout.requireField(column, "tables." + layout.table() + ".key"));
  }

  @Override
  public void run(CheckRun run) {
    run.failRows(
        name(),
        "repeated " + String.join(", ", columns),
        run.rows()
            .groupBy(CheckRun.columns(Stream.concat(Stream.of(Layout.PARTITION), columns.stream())))
            .agg(expr("count(*) AS `rows with it`"))
            .where("`rows with it` > 1"));
  }
}
