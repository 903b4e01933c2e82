package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static org.apache.spark.sql.functions.col;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.ledger.Digest;
import dev.backfill.rows.Digests;
import dev.backfill.rows.Layout;
import dev.backfill.table.RowsChanged;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredRows;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The files that a commit removes, so that just the rows seen leave the table. Iceberg removes only
 * whole files. So where a file also holds other rows, those are written again.
 */
final class Removal {
  private static final String FILE = "_file";

  private final IcebergSnapshot base;
  private final Layout layout;
  private final List<Partition> partitions;
  private final List<LiveFile> files = new ArrayList<>();

  /** The removed files that also hold rows which stay, or rows that delete files hide. */
  private final List<LiveFile> shared = new ArrayList<>();

  private long leavingShared;
  private Expression around = Expressions.alwaysTrue();

  /**
   * @param everything whether the rows seen must be all that the table has
   * @throws RowsChanged if {@code base} holds other rows than those seen
   */
  Removal(IcebergSnapshot base, StoredRows seen, List<Partition> partitions, boolean everything) {
    this.base = base;
    this.layout = seen.layout();
    this.partitions = partitions;
    TimeColumn time = everything ? null : layout.time();
    Windows windows = time == null ? Windows.ALL : Windows.covering(partitions);
    if (partitions.isEmpty() && !everything) {
      return;
    }
    Window span = windows.list().stream().reduce(Window::span).orElseThrow();
    around = new FileTimes(base.table().schema(), time).within(windows);
    List<LiveFile> near = LiveFile.at(base.table(), base.stamp().snapshot(), time, span);
    List<LiveFile> candidates =
        near.stream().filter(file -> windows.overlaps(file.window())).toList();
    Digest expected = seen.summaries().total(partitions);
    Snapshot.Changes changes = base.changes(time);
    if (windows.list().stream().noneMatch(window -> changes.touch(seen.snapshotId(), window))
        && candidates.stream().allMatch(file -> file.deletes().isEmpty())
        && recordsIn(candidates) == expected.rows()) {
      files.addAll(candidates);
      return;
    }
    boolean takesAll = everything || (time == null && layout.scope() == null);
    Map<String, Long> leaving =
        rowsByFile(takesAll ? base.rows() : layout.cut(base.rows(), partitions), expected);
    if (takesAll) {
      files.addAll(near);
      return;
    }
    Map<String, List<LiveFile>> listed =
        near.stream().collect(groupingBy(live -> live.file().location()));
    leaving.forEach(
        (location, count) -> {
          List<LiveFile> copies = requireNonNull(listed.get(location), location);
          files.addAll(copies);
          if (count != recordsIn(copies)) {
            shared.addAll(copies);
            leavingShared += count;
          }
        });
  }

  List<DataFile> files() {
    return files.stream().map(LiveFile::file).toList();
  }

  /**
   * Where another writer's commit could touch what this one removes. Outside it, a streaming writer
   * goes on undisturbed. A file that is written again may hold rows of any time.
   */
  Expression conflicts() {
    return shared.isEmpty() ? around : Expressions.alwaysTrue();
  }

  /** A key that changes whenever {@link #rewriteOtherRows} would give other rows. */
  List<Long> otherRowsKey() {
    return shared.stream().map(LiveFile::hash).sorted().toList();
  }

  /** The rows that stay, as new files of a table that may have more columns by now. */
  List<DataFile> rewriteOtherRows(Table into, Layout columns) {
    if (shared.isEmpty()) {
      return List.of();
    }
    Windows windows = Windows.of(shared.stream().map(LiveFile::window).toList());
    Dataset<Row> all = base.rows();
    Dataset<Row> rows =
        (windows.covers(Window.ALL)
                ? all
                : all.where(requireNonNull(layout.time()).withinOrTimelessSql(windows)))
            .where(
                col(FILE)
                    .isInCollection(shared.stream().map(live -> live.file().location()).toList()));
    List<DataFile> written =
        NewFiles.write(columns.conform(layout.outside(rows, partitions)), into);
    long hidden =
        shared.stream().allMatch(file -> file.deletes().isEmpty())
            ? 0
            : rows.where(col("_deleted")).count();
    long found = written.stream().mapToLong(DataFile::recordCount).sum() + leavingShared + hidden;
    if (found != recordsIn(shared)) {
      throw new BackfillException(
          Status.FAILED,
          "Cannot replace a part of the files of " + layout.table() + ".",
          "by the table's metadata they hold %d rows, but %d were found."
              .formatted(recordsIn(shared), found),
          "rewrite the table's files with Iceberg's rewrite_data_files, and repeat the command.",
          null);
    }
    return written;
  }

  private Map<String, Long> rowsByFile(Dataset<Row> rows, Digest expected) {
    Map<String, Long> counts = new HashMap<>();
    Digest found = Digest.EMPTY;
    for (Row row :
        rows.groupBy(col(FILE)).agg(Digests.ofGroup(base.rows().schema())).collectAsList()) {
      Digest digest = Digests.read(row.getStruct(1));
      counts.put(row.getString(0), digest.rows());
      found = found.plus(digest);
    }
    if (!found.matches(expected)) {
      throw new RowsChanged();
    }
    return counts;
  }

  private static long recordsIn(List<LiveFile> some) {
    return some.stream().mapToLong(live -> live.file().recordCount()).sum();
  }
}
