package dev.backfill.run.undo;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.io.Errors;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Definition;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Restoration;
import dev.backfill.rows.ColumnHistory;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.run.commit.TableSink;
import dev.backfill.state.backup.Backups;
import dev.backfill.table.Replacement;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.table.TableShape;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One table's backups of one backfill, as rows for the table as it is now. */
final class SavedRows {
  private static final ColumnHistory BY_PLACE = new ColumnHistory(true);

  private final BackfillRecord original;
  private final Pipeline pipeline;
  private final TableSpec spec;
  private final Backups files;
  private final TableSink sink;

  /** Names alone pair the columns, until the stored rows have shown that one was renamed. */
  private ColumnHistory columns = new ColumnHistory(false);

  SavedRows(
      BackfillRecord original, Pipeline pipeline, TableSpec spec, Backups files, TableSink sink) {
    this.original = original;
    this.pipeline = pipeline;
    this.spec = spec;
    this.files = files;
    this.sink = sink;
  }

  TableSink sink() {
    return sink;
  }

  /** See {@link UndoTables#earlierDigests}. */
  Map<Partition, List<Digest>> earlierDigests(List<Partition> partitions) {
    StoredRows stored = sink.stored(partitions);
    Layout layout = stored.layout();
    Dataset<Row> rows = stored.rows();
    List<Backup> backups = files.list();
    Map<Partition, List<Digest>> digests = new HashMap<>();
    if (rows == null || backups.stream().anyMatch(Backup::rebuilt)) {
      return digests;
    }
    for (StructType saved :
        backups.stream()
            .map(Backups::schemaOf)
            .distinct()
            .filter(schema -> !layout.keeps(schema))
            .toList()) {
      StructType earlier = BY_PLACE.before(saved, layout.schema());
      Summaries then =
          Summaries.of(BY_PLACE.convert(rows, earlier, layout.timeColumns()), layout, earlier);
      // A value that only today's columns can hold was written since.
      Summaries again =
          Summaries.of(
              BY_PLACE.convert(
                  BY_PLACE.convert(rows, earlier, List.of()), layout.schema(), List.of()),
              layout);
      partitions.stream()
          .filter(partition -> again.of(partition).digest().matches(stored.of(partition).digest()))
          .forEach(
              partition ->
                  digests
                      .computeIfAbsent(partition, key -> new ArrayList<>())
                      .add(then.of(partition).digest()));
      if (backups.stream()
          .flatMap(backup -> backup.items().stream())
          .anyMatch(
              item ->
                  item.after().rows() > 0
                      && Partition.fromId(item.partition(), layout.grain(), layout.zone())
                          .filter(partition -> then.of(partition).digest().matches(item.after()))
                          .isPresent())) {
        columns = BY_PLACE;
      }
    }
    return digests;
  }

  UndoTables.Saved<Replacement> of(Restoration part, List<Partition> partitions, Ledger ledger) {
    StoredRows stored = sink.stored(partitions);
    Snapshot snapshot = stored.snapshot();
    List<String> notes = new ArrayList<>();
    TableShape same = new TableShape(stored.layout(), null);
    TableShape shape =
        part.rebuild()
            .map(backup -> TableShape.restoring(spec, pipeline.zone(), Backups.schemaOf(backup)))
            .or(
                () ->
                    Optional.ofNullable(snapshot)
                        .flatMap(
                            now ->
                                withoutAddedColumns(
                                    part, partitions, now, stored.layout(), ledger, notes)))
            .orElse(same);
    Layout layout = shape.layout();
    Dataset<Row> rows = backedUp(part, partitions, layout);
    boolean changesColumns = snapshot != null && shape.replaces(stored.layout().schema());
    if (snapshot != null && changesColumns) {
      // Refuses, before anything is written, a constraint that needs the new columns.
      snapshot.lostInRebuild(shape);
      Dataset<Row> others = stored.layout().outside(snapshot.rows(), partitions);
      if (stored.layout().keeps(layout.schema()) && !hasRowsOfNoPartition(others, layout)) {
        rows = rows.union(layout.conform(others));
      } else if (!others.isEmpty()) {
        throw refused(
            "it rebuilt the table under new columns, and rows loaded since cannot go back to the old ones",
            "put the old query back, and run it with --full");
      }
    }
    Summaries saved = checked(part, partitions, rows, layout);
    Map<Partition, Summary> summaries = new TreeMap<>();
    Stream.concat(partitions.stream(), saved.partitions().stream())
        .forEach(partition -> summaries.put(partition, saved.of(partition)));
    return new UndoTables.Saved<>(
        new Replacement(shape, rows, List.copyOf(summaries.keySet()), saved),
        summaries,
        changesColumns,
        notes);
  }

  /**
   * The columns that the backfill added go again, with the values that later scheduled runs gave
   * them. They stay if anyone else has filled them, or if the table cannot be rewritten.
   */
  private Optional<TableShape> withoutAddedColumns(
      Restoration part,
      List<Partition> partitions,
      Snapshot snapshot,
      Layout stored,
      Ledger ledger,
      List<String> notes) {
    Definition definition = requireNonNull(original.tables().get(spec.name())).definition();
    StructType first = Backups.schemaOf(files.list().get(0));
    List<String> added =
        (definition == null ? List.<String>of() : definition.columns())
            .stream()
                .filter(
                    name ->
                        SafeCast.field(first, name).isEmpty()
                            && SafeCast.field(stored.schema(), name).isPresent())
                .toList();
    if (added.isEmpty() || original.kind() == BackfillRecord.Kind.UNDO || !stored.keeps(first)) {
      return Optional.empty();
    }
    Dataset<Row> others = stored.outside(snapshot.rows(), partitions);
    String obstacle;
    if (hasRowsOfNoPartition(others, stored)) {
      obstacle = "it has rows of no partition, which a rewrite would lose.";
    } else {
      List<Partition> filled =
          Summaries.of(
                  others.where(
                      Sql.anyOf(
                          added.stream().map(name -> Sql.name(name) + " IS NOT NULL").toList())),
                  stored)
              .partitions()
              .stream()
              .filter(partition -> !part.partitions().contains(partition))
              .filter(
                  partition ->
                      original.kind() == BackfillRecord.Kind.SCHEDULED
                          || ledger
                              .lastWrite(spec.name(), partition)
                              .flatMap(entry -> ledger.backfill(entry.backfillId()))
                              .filter(writer -> writer.kind() == BackfillRecord.Kind.SCHEDULED)
                              .isEmpty())
              .toList();
      obstacle = "others have filled it in " + Partition.fold(filled) + ".";
      try {
        if (filled.isEmpty()) {
          StructField[] kept =
              Stream.of(snapshot.schemaToSave().fields())
                  .filter(field -> added.stream().noneMatch(field.name()::equalsIgnoreCase))
                  .toArray(StructField[]::new);
          TableShape shape = TableShape.restoring(spec, pipeline.zone(), new StructType(kept));
          snapshot.lostInRebuild(shape);
          return Optional.of(shape);
        }
      } catch (BackfillException e) {
        obstacle = e.why();
      }
    }
    notes.add(
        "%s keeps the column %s, which %s added: %s Drop it with ALTER TABLE before the old query runs again."
            .formatted(spec.name(), String.join(", ", added), original.id(), obstacle));
    return Optional.empty();
  }

  private static boolean hasRowsOfNoPartition(Dataset<Row> rows, Layout layout) {
    return !rows.where(layout.partitionOfRow().isNull()).isEmpty();
  }

  private Dataset<Row> backedUp(Restoration part, List<Partition> partitions, Layout layout) {
    Dataset<Row> rows = files.none(layout);
    try {
      for (List<Partition> some : byBackup(part, partitions, Backup::folder)) {
        rows =
            rows.union(
                files.rows(
                    part.first(some.get(0)).backup(),
                    some,
                    layout,
                    saved -> columns.convert(saved, layout.schema(), List.of())));
      }
      return rows;
    } catch (Exception e) {
      throw unreadable(partitions, e);
    }
  }

  /** Refuses unless the rows, in the columns that they were saved in, are those that were saved. */
  private Summaries checked(
      Restoration part, List<Partition> partitions, Dataset<Row> rows, Layout layout) {
    Summaries now;
    Map<Partition, Digest> then = new HashMap<>();
    try {
      now = Summaries.of(rows, layout);
      for (List<Partition> some : byBackup(part, partitions, Backup::schema)) {
        StructType saved = Backups.schemaOf(part.first(some.get(0)).backup());
        Summaries back =
            layout.keeps(saved)
                ? now
                : Summaries.of(
                    columns.convert(layout.cut(rows, some), saved, layout.timeColumns()),
                    layout,
                    saved);
        some.forEach(partition -> then.put(partition, back.of(partition).digest()));
      }
    } catch (Exception e) {
      throw unreadable(partitions, e);
    }
    List<Partition> damaged =
        partitions.stream()
            .filter(
                partition ->
                    !part.first(partition)
                        .item()
                        .before()
                        .matches(then.getOrDefault(partition, Digest.EMPTY)))
            .toList();
    if (!damaged.isEmpty()) {
      throw refused(
          "the backup of %s does not give the rows that were saved: its files or the table's columns have changed"
              .formatted(Partition.fold(damaged)),
          "undo later backfills first, or backfill with the old query");
    }
    return now;
  }

  /** The partitions that had rows. */
  private static Collection<List<Partition>> byBackup(
      Restoration part, List<Partition> partitions, Function<Backup, String> key) {
    return partitions.stream()
        .filter(partition -> part.first(partition).item().before().rows() > 0)
        .collect(Collectors.groupingBy(partition -> key.apply(part.first(partition).backup())))
        .values();
  }

  private BackfillException unreadable(List<Partition> partitions, Exception cause) {
    return BackfillException.refused(
        "Cannot undo %s in %s.".formatted(original.id(), spec.name()),
        "its backup of %s cannot be read: %s"
            .formatted(Partition.fold(partitions), Errors.describe(cause, pipeline)),
        "restore the backup's files, or backfill with the old query.",
        cause);
  }

  private BackfillException refused(String cause, String wayOut) {
    return BackfillException.refused(
        "Cannot undo %s in %s.".formatted(original.id(), spec.name()), cause + ".", wayOut + ".");
  }
}
