package dev.backfill.table.iceberg;

import dev.backfill.rows.Layout;
import dev.backfill.spark.Background;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.time.TimeColumn;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One commit that replaces whole partitions, provided that they still hold the rows that were seen.
 * Iceberg rejects it if anyone has added a file there, or touched one that it removes, since that
 * was checked. It is then checked and tried again, with the files that are already written.
 */
final class Overwrite {
  private static final int ATTEMPTS = 12;

  private final IcebergTarget target;
  private final StoredRows seen;
  private final Replacement replacement;
  private final Layout layout;

  /** Files that a retry can reuse, by the table, the columns and the rows they were written for. */
  private final Map<List<Object>, List<DataFile>> written = new HashMap<>();

  private @Nullable Stamp createdEmpty;
  private Consumer<String> delete = location -> {};

  Overwrite(IcebergTarget target, StoredRows seen, Replacement replacement) {
    this.target = target;
    this.seen = seen;
    this.replacement = replacement;
    this.layout = replacement.shape().layout();
  }

  /**
   * Returns the stamp that the table has if no other commit came between.
   *
   * @throws RowsChanged if another writer came between
   */
  Stamp commit(String token) {
    Stamp intended = null;
    for (int attempt = 1; ; attempt++) {
      try {
        Transaction transaction = prepare(token);
        intended = Stamp.of(transaction.table());
        land(transaction);
        return intended;
      } catch (RowsChanged e) {
        if (hasLanded(token).equals(Optional.of(false))) {
          written.values().forEach(files -> files.forEach(this::discard));
        }
        throw e;
      } catch (ValidationException | CommitFailedException | AlreadyExistsException e) {
        // A catalog's client may have sent the commit twice, and been refused the second time.
        if (intended != null && hasLanded(token).orElse(false)) {
          return intended;
        }
        if (attempt == ATTEMPTS) {
          throw e;
        }
        // At random, so that two writers do not collide again.
        Background.pause(Duration.ofMillis(ThreadLocalRandom.current().nextLong(200L * attempt)));
      }
    }
  }

  private Optional<Boolean> hasLanded(String token) {
    return target.tokensSince(seen.snapshotId()).map(tokens -> tokens.anyMatch(token::equals));
  }

  private static void land(Transaction transaction) {
    try {
      transaction.commitTransaction();
    } catch (ValidationException | CommitFailedException | AlreadyExistsException e) {
      throw e;
    } catch (RuntimeException e) {
      // Any other failure leaves open whether it landed, as an I/O error does.
      throw new UncheckedIOException(new IOException(e));
    }
  }

  private Transaction prepare(String token) {
    Table live = target.entry().load().orElse(null);
    if (seen.snapshot() == null && (live == null || isStillEmpty(live))) {
      Transaction creation = live == null ? beginCreation() : live.newTransaction();
      overwrite(creation, token)
          .conflictDetectionFilter(Expressions.alwaysTrue())
          .validateNoConflictingData()
          .commit();
      return creation;
    }
    if (live == null || !(seen.snapshot() instanceof IcebergSnapshot before)) {
      throw new RowsChanged();
    }
    Transaction transaction = live.newTransaction();
    IcebergSnapshot base = target.snapshotOf(transaction.table());
    ColumnChanges columns = new ColumnChanges(base.table(), replacement.shape());
    if (!base.stamp().hasTableAndColumnsOf(before.stamp())
        || (columns.dropsAny() && !columns.isRebuild())) {
      throw new RowsChanged();
    }
    columns.applyIn(transaction);
    Removal removal = new Removal(base, seen, replacement.partitions(), columns.isRebuild());
    OverwriteFiles overwrite = overwrite(transaction, token);
    removal.files().forEach(overwrite::deleteFile);
    writtenOnce(
            transaction.table(),
            removal.otherRowsKey(),
            table -> removal.rewriteOtherRows(table, layout))
        .forEach(overwrite::addFile);
    if (base.stamp().snapshot() != Stamp.NO_SNAPSHOT) {
      overwrite.validateFromSnapshot(base.stamp().snapshot());
    }
    overwrite
        .conflictDetectionFilter(removal.conflicts())
        .validateNoConflictingData()
        .validateNoConflictingDeletes()
        .commit();
    return transaction;
  }

  /** Nobody sees the new table until the transaction is committed, or else sees it without rows. */
  private Transaction beginCreation() {
    Schema schema = SparkSchemaUtil.convert(layout.schema());
    Catalog.TableBuilder table =
        target
            .entry()
            .catalog()
            .buildTable(target.entry().id(), schema)
            .withPartitionSpec(partitioning(schema));
    try {
      return table.createTransaction();
    } catch (RESTException | UnsupportedOperationException | IllegalArgumentException e) {
      // Glue's REST endpoint and S3 Tables cannot stage a new table.
      Table empty = table.create();
      createdEmpty = Stamp.of(empty);
      return empty.newTransaction();
    }
  }

  private boolean isStillEmpty(Table live) {
    return Stamp.of(live).equals(createdEmpty);
  }

  private PartitionSpec partitioning(Schema schema) {
    TimeColumn time = layout.time();
    if (time == null) {
      return PartitionSpec.unpartitioned();
    }
    String column = time.columns().get(0);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    if (time.kind() != TimeColumn.Kind.TIMESTAMP
        && time.kind() != TimeColumn.Kind.LOCAL_TIMESTAMP) {
      return spec.identity(column).build();
    }
    String name = column + "_day";
    while (schema.caseInsensitiveFindField(name) != null) {
      name += "_";
    }
    return spec.day(column, name).build();
  }

  /** An overwrite that adds the new rows' files. */
  private OverwriteFiles overwrite(Transaction transaction, String token) {
    OverwriteFiles overwrite = transaction.newOverwrite().set(Ancestry.TOKEN, token);
    if (replacement.summaries().total(replacement.partitions()).rows() > 0) {
      writtenOnce(
              transaction.table(),
              "new rows",
              table ->
                  NewFiles.write(layout.cut(replacement.rows(), replacement.partitions()), table))
          .forEach(overwrite::addFile);
    }
    return overwrite;
  }

  private List<DataFile> writtenOnce(
      Table table, Object rows, Function<Table, List<DataFile>> write) {
    delete = table.io()::deleteFile;
    return written.computeIfAbsent(
        List.of(Stamp.idOf(table), table.schema().asStruct(), rows), key -> write.apply(table));
  }

  private void discard(DataFile file) {
    try {
      delete.accept(file.location());
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(Overwrite.class).warn("Cannot remove {}", file.location(), e);
    }
  }
}
