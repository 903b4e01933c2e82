package dev.backfill.bind;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Request;
import dev.backfill.check.Checker;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Spelling;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.rows.Counts;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.TableShape;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.TimeFormat;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Refuses a plan that could not be carried out exactly, before anything is written. */
final class PlanChecks {
  private PlanChecks() {}

  /** The plan, with notes on its queries, the tables it rebuilds and the rows it cannot reach. */
  static Plan checked(Plan plan, BoundTables tables, Request request) {
    List<String> notes = new ArrayList<>(tables.unboundInWords());
    for (SnapshotTable snapshot : tables.snapshots().all()) {
      notes.addAll(snapshot.query().analysis().warnings());
      if (tables.pipeline().environment() != null) {
        notes.add(
            snapshot.spec().name()
                + " is read from production, and an environment captures nothing.");
      }
    }
    for (String snapshot : request.selection().latest()) {
      if (tables.all().stream()
          .filter(
              table ->
                  !table.model().isWhole()
                      && plan.tables().stream().anyMatch(one -> one.table().equals(table.name())))
          .flatMap(table -> table.model().inputs().stream())
          .noneMatch(input -> input.isAsOf() && input.name().equals(snapshot))) {
        throw BackfillException.refused(
            "Cannot use --latest " + snapshot + ".",
            "none of the selected tables reads that snapshot as of its partitions.",
            "select one that does, or leave out --latest.");
      }
    }
    for (BoundTable table : tables.all()) {
      Optional<TablePlan> work =
          plan.tables().stream().filter(one -> one.table().equals(table.name())).findFirst();
      List<Partition> selected = work.map(TablePlan::selected).orElse(List.of());
      requireRowsToAmend(table, tables);
      lackingInProduction(table, tables).ifPresent(notes::add);
      requireDistinctValues(table.model(), table.layout().time(), selected);
      notes.addAll(table.analysis().warnings());
      keptRecords(table, tables).ifPresent(notes::add);
      if (table.awaitsRebuild()) {
        work.ifPresent(PlanChecks::requireNoneExpired);
        notes.addAll(rebuild(table, selected, request));
      } else if (request.selection().full() && !selected.isEmpty()) {
        rowsOfNoPartition(table).ifPresent(notes::add);
      }
    }
    return plan.noting(notes);
  }

  private static Optional<String> keptRecords(BoundTable table, BoundTables tables) {
    if (tables.reworded().contains(table.name())) {
      return Optional.of(
          table.name() + ": its SQL was only reworded, so its rows stay as they are.");
    }
    return table.analysis().functions().isEmpty()
            || tables.newAliases().stream().noneMatch(alias -> alias.table().equals(table.name()))
        ? Optional.empty()
        : Optional.of(
            "%s: its older records do not say how its SQL functions were defined, so they are taken to be unchanged. If one has changed, run with --force."
                .formatted(table.name()));
  }

  private static List<String> rebuild(BoundTable table, List<Partition> selected, Request request) {
    requireRebuildable(table, selected, request);
    return Stream.concat(
            Stream.of(
                "%s is rebuilt under new columns, in one commit: %s."
                    .formatted(table.name(), table.shape().rebuildCause())),
            table.target().latest().orElseThrow().lostInRebuild(table.shape()).stream()
                .map(loss -> "In the rebuilt %s, %s.".formatted(table.name(), loss)))
        .toList();
  }

  private static void requireRowsToAmend(BoundTable table, BoundTables tables) {
    if (table.part() != null
        && table.target().latest().isEmpty()
        && tables.productionColumns(table).isEmpty()) {
      throw BackfillException.refused(
          "Cannot change a part of " + table.name() + ".",
          "the table does not exist yet.",
          "build it first, without --where and --columns.");
    }
  }

  private static Optional<String> lackingInProduction(BoundTable table, BoundTables tables) {
    return tables
        .productionColumns(table)
        .map(
            columns ->
                Stream.of(table.layout().schema().fieldNames())
                    .filter(name -> SafeCast.field(columns, name).isEmpty())
                    .toList())
        .filter(lacking -> !lacking.isEmpty())
        .map(
            lacking ->
                "%s lacks %s in production, so that is NULL in the partitions that this environment has not built."
                    .formatted(table.name(), String.join(", ", lacking)));
  }

  private static Optional<String> rowsOfNoPartition(BoundTable table) {
    TimeColumn time = table.layout().time();
    if (time == null) {
      return Optional.empty();
    }
    return table
        .target()
        .latest()
        .map(snapshot -> snapshot.rows().where(time.nameSql() + " IS NULL").count())
        .filter(count -> count > 0)
        .map(
            count ->
                "%s holds %s with a NULL %s. Such rows belong to no partition, so --full leaves them; delete them yourself if they should go."
                    .formatted(table.name(), Counts.rows(count), time.columns().get(0)));
  }

  static void requireSnapshots(Pipeline pipeline, List<String> latest) {
    for (String name : latest) {
      if (!pipeline.snapshots().containsKey(name)) {
        throw BackfillException.refused(
            "Cannot use --latest " + name + ".",
            "the pipeline has no snapshot of that name"
                + Spelling.hint(name, pipeline.snapshots().keySet())
                + ".",
            "name an entry of snapshots. A source or a table is always read as it is now.");
      }
    }
  }

  static void requireKnownWaivers(Pipeline pipeline, Request request) {
    List<String> names =
        pipeline.tables().values().stream()
            .flatMap(spec -> Checker.namesIn(spec).stream())
            .distinct()
            .toList();
    for (String accepted : request.acceptedChecks()) {
      if (names.stream().noneMatch(accepted::equalsIgnoreCase)) {
        throw BackfillException.refused(
            "Cannot waive the check '" + accepted + "'.",
            "the pipeline has no such check.",
            names.isEmpty()
                ? "leave out --accept-check."
                : "pass --accept-check with one of: " + String.join(", ", names) + ".");
      }
    }
  }

  private static void requireDistinctValues(
      TableModel table, @Nullable TimeColumn time, List<Partition> partitions) {
    if (time == null || table.grain() != Grain.HOUR || time.kind() == TimeColumn.Kind.TIMESTAMP) {
      return;
    }
    TimeFormat format = time.format();
    for (Partition hour : partitions) {
      ZonedDateTime earlier = hour.start().withEarlierOffsetAtOverlap();
      ZonedDateTime later = hour.start().withLaterOffsetAtOverlap();
      if (!earlier.equals(later)
          && (format == null || format.print(earlier).equals(format.print(later)))) {
        throw BackfillException.refused(
            "Cannot write %s of %s.".formatted(hour, table.name()),
            "clocks go back then, and %s would hold one value for two hours."
                .formatted(table.spec().partitionColumn()),
            "make it a TIMESTAMP, or set time-zone = UTC.");
      }
    }
  }

  private static void requireRebuildable(
      BoundTable table, List<Partition> selected, Request request) {
    String problem =
        "Cannot rebuild %s under new columns (%s)."
            .formatted(table.name(), table.shape().rebuildCause());
    Dataset<Row> stored = table.target().latest().orElseThrow().rows();
    long outside =
        TableShape.layoutOf(table.spec(), table.model().zone(), stored.schema())
            .outside(stored, selected)
            .count();
    if (outside > 0) {
      throw BackfillException.refused(
          problem,
          "the table has "
              + Counts.rows(outside)
              + " outside the selected partitions, which would be lost.",
          "select the table itself with --full, and move first-partition back or delete those rows.");
    }
    if (!request.stage() && (table.model().readsItself() || request.pace().maxPartitions() > 0)) {
      throw BackfillException.refused(
          problem,
          "that takes one commit, and this run would need several.",
          "add --stage, and then publish.");
    }
  }

  private static void requireNoneExpired(TablePlan table) {
    if (!table.expired().isEmpty()) {
      throw BackfillException.refused(
          "Cannot rebuild %s under new columns.".formatted(table.table()),
          "%s would be lost, since %s."
              .formatted(
                  Partition.fold(table.expired().keySet()),
                  table.expired().values().iterator().next()),
          "restore the source; or add the columns with schema-changes = add-columns, which keeps those rows.");
    }
  }
}
