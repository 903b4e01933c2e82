package dev.backfill.check;

import dev.backfill.config.Checks;
import dev.backfill.config.TableSpec;
import dev.backfill.rows.Layout;
import java.util.List;
import java.util.stream.Stream;

/** A kind of built-in check, with one table's settings for it. */
interface Check {
  /** The checks that a table has, in the order in which their failures are listed. */
  static List<Check> of(TableSpec spec) {
    Checks checks = spec.checks();
    return Stream.<Check>of(
            new UniqueKey(spec.key()),
            new NotNull(checks.notNull()),
            new Unique(checks.unique()),
            new AcceptedValues(checks.acceptedValues()),
            new MinRows(checks.minRows()),
            new MaxChange(checks.maxChange()))
        .filter(Check::isSet)
        .toList();
  }

  /** Its key in the pipeline file, which {@code --accept-check} takes too. */
  String name();

  /** Whether the table asks for it. */
  boolean isSet();

  /** Whether it looks at all of the table's rows, and not only at the new ones. */
  default boolean isTableWide() {
    return false;
  }

  /** Refuses settings that do not fit the table's columns. */
  default void validate(Layout layout) {}

  /** Adds a failure for each partition that does not pass. */
  void run(CheckRun run);

  /** Where the pipeline file sets it, for messages. */
  default String keyIn(Layout layout) {
    return "tables.%s.checks.%s".formatted(layout.table(), name());
  }
}
