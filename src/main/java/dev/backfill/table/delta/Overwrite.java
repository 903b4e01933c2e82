package dev.backfill.table.delta;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.io.Errors;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;

/**
 * One commit that replaces whole partitions, provided that they still hold the rows that were seen.
 */
final class Overwrite {

  private static final long ROWS_A_FILE = 4_000_000;

  private final DeltaTarget target;
  private final StoredRows seen;
  private final Replacement replacement;
  private final Layout layout;
  private boolean acknowledged;

  Overwrite(DeltaTarget target, StoredRows seen, Replacement replacement) {
    this.target = target;
    this.seen = seen;
    this.replacement = replacement;
    this.layout = replacement.shape().layout();
  }

  /** Throws {@link RowsChanged} if another writer came between. */
  void commit(String token) {
    long before = CommitLog.versionOf(seen.snapshotId());
    try {
      Commits.land(
          () -> {
            write(token);
            acknowledged = true;
          },
          () ->
              acknowledged
                  ? Optional.of(true)
                  : target.log().flatMap(log -> log.find(token, before)).map(version -> true));
    } catch (Exception e) {
      if (Errors.mentions(e, RowsChanged.MESSAGE)) {
        throw new RowsChanged();
      }
      throw e;
    }
  }

  private void write(String token) {
    DeltaSnapshot snapshot = (DeltaSnapshot) seen.snapshot();
    if (snapshot == null) {
      if (target.latest().isPresent()) {
        throw new RowsChanged();
      }
      target.create(
          writer(arranged(!ownPartitioning().isEmpty()), token)
              .partitionBy(ownPartitioning().toArray(String[]::new)),
          token);
      return;
    }
    // A rebuild removes every row, so the rows seen must be all that the table has.
    if (!isRebuild() && target.log().orElseThrow().endsAt(snapshot.id())) {
      try {
        replace(snapshot, CommitGuard.onLog(snapshot, layout.schema()), token);
        return;
      } catch (Exception e) {
        if (!Errors.mentions(e, CommitGuard.LOG_MOVED)) {
          throw e;
        }
      }
    }
    Dataset<Row> live =
        replacement.rows().sparkSession().read().format("delta").load(snapshot.path());
    replace(
        snapshot,
        CommitGuard.onRows(
            isRebuild() ? live : seen.layout().cut(live, replacement.partitions()),
            seen.summaries().total(replacement.partitions()),
            layout.schema()),
        token);
  }

  private boolean isRebuild() {
    return replacement.shape().replaces(seen.layout().schema());
  }

  private void replace(DeltaSnapshot snapshot, Dataset<Row> tripwire, String token) {
    boolean rebuild = isRebuild();
    List<String> partitioning =
        rebuild
                && !snapshot.partitionColumns().stream()
                    .allMatch(column -> SafeCast.field(layout.schema(), column).isPresent())
            ? ownPartitioning()
            : snapshot.partitionColumns();
    DataFrameWriter<Row> writer =
        writer(
                arranged(partitioning.contains(layout.time().columns().get(0))).union(tripwire),
                token)
            .mode("overwrite");
    if (rebuild) {
      writer.option("overwriteSchema", true).partitionBy(partitioning.toArray(String[]::new));
    } else if (!Arrays.stream(seen.layout().schema().fields()).allMatch(this::isKept)) {
      throw new RowsChanged();
    } else if (isDynamicExact(snapshot)) {
      writer.option("partitionOverwriteMode", "dynamic").option("mergeSchema", addsColumns());
    } else {
      writer
          .option(
              "replaceWhere", layout.time().withinSql(Windows.covering(replacement.partitions())))
          .option("mergeSchema", addsColumns());
    }
    writer.save(snapshot.path());
  }

  private static DataFrameWriter<Row> writer(Dataset<Row> rows, String token) {
    return rows.write().format("delta").option("userMetadata", token);
  }

  private boolean isKept(StructField stored) {
    return SafeCast.field(layout.schema(), stored.name())
        .filter(field -> SafeCast.isSame(field.dataType(), stored.dataType()))
        .isPresent();
  }

  private boolean addsColumns() {
    return layout.schema().size() > seen.layout().schema().size();
  }

  /**
   * Delta may store a TIMESTAMP partition value without its offset, and cannot partition by every
   * column.
   */
  private List<String> ownPartitioning() {
    return isTimestamp() || layout.schema().size() == 1 ? List.of() : layout.time().columns();
  }

  private boolean isTimestamp() {
    return layout.time().kind() == TimeColumn.Kind.TIMESTAMP
        || layout.time().kind() == TimeColumn.Kind.LOCAL_TIMESTAMP;
  }

  /** Dynamic overwrite replaces the folders that it writes to, and no others. */
  private boolean isDynamicExact(DeltaSnapshot snapshot) {
    return snapshot.partitionColumns().equals(layout.time().columns())
        && !isTimestamp()
        && replacement.partitions().stream()
            .allMatch(
                partition ->
                    !replacement.summaries().of(partition).isEmpty()
                        && seen.of(partition).offStart() == 0);
  }

  /** Few files of a good size, however the query's result was spread. */
  private Dataset<Row> arranged(boolean folderEach) {
    Dataset<Row> rows = layout.cut(replacement.rows(), replacement.partitions());
    Column time = expr(layout.time().nameSql());
    int files = filesFor(replacement.summaries().total(replacement.partitions()).rows());
    int filesOfLargest =
        filesFor(
            replacement.partitions().stream()
                .mapToLong(partition -> replacement.summaries().of(partition).digest().rows())
                .max()
                .orElse(0));
    Column share = functions.pmod(Digests.ofRow(layout.schema()), lit(filesOfLargest));
    if (!folderEach) {
      return (files == 1 ? rows.repartition(1) : rows.repartitionByRange(files, time, share))
          .sortWithinPartitions(time);
    }
    int tasks =
        Math.max(
            files,
            Math.min(
                replacement.partitions().size(),
                rows.sparkSession().sparkContext().defaultParallelism()));
    return filesOfLargest == 1
        ? rows.repartition(tasks, time)
        : rows.repartition(tasks, time, share);
  }

  private static int filesFor(long rows) {
    return (int) (1 + rows / ROWS_A_FILE);
  }
}
