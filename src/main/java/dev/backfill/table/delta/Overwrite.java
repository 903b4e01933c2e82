package dev.backfill.table.delta;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.io.Errors;
import dev.backfill.ledger.Digest;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.rows.SafeCast;
import dev.backfill.spark.PinnedSession;
import dev.backfill.table.IncompleteCommit;
import dev.backfill.table.Replacement;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * One commit that replaces whole partitions, provided that they still hold the rows that were seen.
 */
final class Overwrite {

  private static final long ROWS_A_FILE = 4_000_000;

  private final DeltaTarget target;
  private final StoredRows seen;
  private final Replacement replacement;
  private final Layout layout;
  private final @Nullable Rebuild rebuild;
  private boolean acknowledged;

  Overwrite(DeltaTarget target, StoredRows seen, Replacement replacement) {
    this.target = target;
    this.seen = seen;
    this.replacement = replacement;
    this.layout = replacement.shape().layout();
    this.rebuild =
        seen.snapshot() instanceof DeltaSnapshot snapshot
                && replacement.shape().replaces(seen.layout().schema())
            ? new Rebuild(snapshot, replacement.shape())
            : null;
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
    if (rebuild != null) {
      rebuild.recluster(token);
    }
    if (seen.snapshot() instanceof DeltaSnapshot stored
        && stored.route() instanceof ByPath files
        && (rebuild != null || addsColumns())) {
      tellCatalog(files.name(), stored, token);
    }
  }

  /**
   * A catalog hears of new columns, and UniForm of a rebuild, only from a commit by name. This one
   * changes nothing.
   */
  private static void tellCatalog(@Nullable String name, DeltaSnapshot table, String token) {
    if (name == null) {
      return;
    }
    String statement = "ALTER TABLE " + name + " UNSET TBLPROPERTIES IF EXISTS ('backfill.none')";
    try {
      table.sessions().tagged(token).sql(statement);
    } catch (Exception e) {
      throw new IncompleteCommit(
          "Its catalog may still show the old columns. Run: " + statement + ".", e);
    }
  }

  private void write(String token) {
    DeltaSnapshot snapshot = (DeltaSnapshot) seen.snapshot();
    if (snapshot == null) {
      if (target.latest().isPresent()) {
        throw new RowsChanged();
      }
      List<String> partitioning = ownPartitioning(layout);
      target.create(arranged(!partitioning.isEmpty()), partitioning, token);
      return;
    }
    SparkSession session =
        WritingZone.sessionFor(
            snapshot,
            layout.cut(replacement.rows(), replacement.partitions()),
            () -> rebuild == null ? snapshot.definition() : rebuild.definition(),
            partitioning(snapshot));
    if (rebuild == null && !Arrays.stream(seen.layout().schema().fields()).allMatch(this::isKept)) {
      throw new RowsChanged();
    }
    if (snapshot.route() instanceof ByName || (rebuild == null && Features.isUniForm(snapshot))) {
      replaceByName(snapshot, session, token);
      return;
    }
    // A rebuild removes every row, so the rows seen must be all that the table has.
    if (rebuild == null && snapshot.files().history().endsAt(snapshot.id())) {
      try {
        replace(snapshot, session, CommitGuard.onLog(snapshot, layout.schema()), token);
        return;
      } catch (Exception e) {
        if (!Errors.mentions(e, CommitGuard.LOG_MOVED)) {
          throw e;
        }
      }
    }
    // The pipeline's session analyses the cut, and the commit's session reads the partition values.
    Dataset<Row> live = snapshot.route().read(snapshot.sessions().ofPipeline().read());
    replace(
        snapshot,
        session,
        CommitGuard.onRows(
            rebuild != null ? live : seen.layout().cut(live, replacement.partitions()),
            seen.summaries().total(replacement.partitions()),
            layout.schema()),
        token);
  }

  private void replace(
      DeltaSnapshot snapshot, SparkSession session, Dataset<Row> guard, String token) {
    List<String> partitioning = partitioning(snapshot);
    Dataset<Row> rows =
        arranged(!Collections.disjoint(partitioning, layout.timeColumns())).union(guard);
    StructType columns =
        rebuild == null ? rows.schema() : NotNull.asInvariants(rebuild.definition().columns());
    DataFrameWriter<Row> writer =
        ZonedSessions.moved(rows, session, columns)
            .write()
            .format("delta")
            .option("userMetadata", token)
            .mode("overwrite");
    if (rebuild != null) {
      writer.option("overwriteSchema", true).partitionBy(partitioning.toArray(String[]::new));
    } else if (isDynamicExact(snapshot)) {
      writer.option("partitionOverwriteMode", "dynamic").option("mergeSchema", addsColumns());
    } else {
      Windows windows = Windows.covering(replacement.partitions());
      TimeColumn time = layout.time();
      writer
          .option(
              "replaceWhere",
              time == null || session.equals(snapshot.sessions().ofPipeline())
                  ? layout.withinSql(windows)
                  : time.withinInAnyZoneSql(windows))
          .option("mergeSchema", addsColumns());
    }
    writer.save(snapshot.files().path());
  }

  private void replaceByName(DeltaSnapshot snapshot, SparkSession session, String token) {
    List<Partition> partitions = replacement.partitions();
    String condition =
        PlainCondition.of(layout, Windows.covering(partitions), PinnedSession.zoneOf(session));
    Dataset<Row> live = snapshot.route().read(snapshot.sessions().ofPipeline().read());
    Digest expected = seen.summaries().total(partitions);
    // The condition must take the rows seen and no others, also where a value is in an odd form.
    Dataset<Row> rows =
        arranged(!Collections.disjoint(snapshot.partitionColumns(), layout.timeColumns()))
            .union(CommitGuard.onRows(live.where(condition), expected, layout.schema()));
    if (!condition.equals(layout.withinSql(Windows.covering(partitions)))) {
      rows =
          rows.union(
              CommitGuard.onRows(seen.layout().cut(live, partitions), expected, layout.schema()));
    }
    try {
      // Not saveAsTable with replaceWhere: to Spark that replaces the table, and in a catalog that
      // cannot stage one, it starts by dropping it.
      ZonedSessions.moved(rows, session, rows.schema())
          .writeTo(requireNonNull(snapshot.route().name()))
          .option("userMetadata", token)
          .option("mergeSchema", String.valueOf(addsColumns()))
          .overwrite(expr(condition));
    } catch (NoSuchTableException e) {
      throw new RowsChanged();
    }
  }

  private List<String> partitioning(DeltaSnapshot snapshot) {
    return rebuild == null ? snapshot.partitionColumns() : rebuild.partitioning();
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
  static List<String> ownPartitioning(Layout layout) {
    return isTimestamp(layout) || layout.schema().size() == 1 ? List.of() : layout.timeColumns();
  }

  private static boolean isTimestamp(Layout layout) {
    TimeColumn time = layout.time();
    return time != null
        && (time.kind() == TimeColumn.Kind.TIMESTAMP
            || time.kind() == TimeColumn.Kind.LOCAL_TIMESTAMP);
  }

  /** Dynamic overwrite replaces the folders that it writes to, and no others. */
  private boolean isDynamicExact(DeltaSnapshot snapshot) {
    return layout.time() != null
        && snapshot.partitionColumns().equals(layout.timeColumns())
        && !isTimestamp(layout)
        && replacement.partitions().stream()
            .allMatch(
                partition ->
                    !replacement.summaries().of(partition).isEmpty()
                        && seen.of(partition).offStart() == 0);
  }

  /** Few files of a good size, however the query's result was spread. */
  private Dataset<Row> arranged(boolean folderEach) {
    Dataset<Row> rows = layout.cut(replacement.rows(), replacement.partitions());

    int files = filesFor(replacement.summaries().total(replacement.partitions()).rows());
    if (layout.time() == null) {
      return rows.repartition(files);
    }
    Column time = expr(layout.time().nameSql());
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
