package dev.backfill.check;

import dev.backfill.rows.Layout;
import dev.backfill.time.Sql;
import java.util.List;

/** These columns hold no NULL. */
record NotNull(List<String> columns) implements Check {
  @Override
  public String name() {
    return "not-null";
  }

  @Override
  public boolean isSet() {
    return !columns.isEmpty();
  }

  @Override
  public void validate(Layout layout) {
    columns.forEach(column -> layout.requireField(column, keyIn(layout)));
  }

  @Override
  public void run(CheckRun run) {
    String anyNull = Sql.anyOf(columns.stream().map(name -> Sql.name(name) + " IS NULL").toList());
    run.failRows(name(), "NULL in " + String.join(" or ", columns), run.rows().where(anyNull));
  }
}
