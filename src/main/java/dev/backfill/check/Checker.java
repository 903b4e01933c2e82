package dev.backfill.check;

import dev.backfill.api.Impact;
import dev.backfill.config.TableSpec;
import dev.backfill.rows.Layout;
import dev.backfill.time.Partition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Runs a table's checks: the built-in ones that {@link Check#of} lists, and its SQL checks. Each
 * partition passes or fails on its own, however many are looked at together.
 */
public final class Checker {
  private final Layout layout;
  private final List<Check> builtIn;
  private final List<String> sqlChecks;

  /** {@code waived} names the checks to leave out. */
  public Checker(TableSpec spec, Layout layout, Set<String> waived) {
    Predicate<String> applies = name -> waived.stream().noneMatch(name::equalsIgnoreCase);
    this.layout = layout;
    this.builtIn = Check.of(spec).stream().filter(check -> applies.test(check.name())).toList();
    this.sqlChecks = spec.checks().sql().keySet().stream().filter(applies).toList();
  }

  /** Refuses checks that name a column which the table does not have. */
  public static void requireColumns(TableSpec spec, Layout layout) {
    Check.of(spec).forEach(check -> check.validate(layout));
  }

  /** The names that {@code --accept-check} takes. */
  public static List<String> namesIn(TableSpec spec) {
    return Stream.concat(
            Check.of(spec).stream().map(Check::name).sorted(),
            spec.checks().sql().keySet().stream())
        .toList();
  }

  /**
   * The partitions that fail, each with what its failed checks say.
   *
   * @param violations for a SQL check, its rows with {@link Layout#PARTITION} added, in one or more
   *     parts
   */
  public Map<Partition, List<String>> check(
      Dataset<Row> rows,
      Map<Partition, Impact> impacts,
      Function<String, Stream<Dataset<Row>>> violations) {
    CheckRun run = new CheckRun(layout, rows, impacts);
    builtIn.stream().filter(check -> !check.isTableWide()).forEach(check -> check.run(run));
    for (String name : sqlChecks) {
      violations.apply(name).forEach(found -> run.failRows(name, "its query returns rows", found));
    }
    return run.failures();
  }

  /** Whether {@link #checkUnique} has anything to do. */
  public boolean checksUnique() {
    return builtIn.stream().anyMatch(Check::isTableWide);
  }

  /** Those of these partitions that fail a check of the whole table, such as {@code unique}. */
  public Map<Partition, String> checkUnique(Dataset<Row> table, Collection<Partition> partitions) {
    CheckRun run = new CheckRun(layout, table, Map.of());
    builtIn.stream().filter(Check::isTableWide).forEach(check -> check.run(run));
    Map<Partition, String> failures = new TreeMap<>();
    run.failures().forEach((partition, found) -> failures.put(partition, String.join("; ", found)));
    failures.keySet().retainAll(Set.copyOf(partitions));
    return failures;
  }
}
