package dev.backfill.table.iceberg;

import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.jspecify.annotations.Nullable;

/**
 * A data file at one snapshot.
 *
 * @param deletes names the delete files that may apply to it
 * @param window holds the times of all its rows
 */
record LiveFile(DataFile file, List<String> deletes, Window window) {

  /** At least the files that hold rows of a window. */
  static List<LiveFile> at(Table table, long snapshotId, @Nullable TimeColumn time, Window wanted) {
    if (snapshotId == Stamp.NO_SNAPSHOT) {
      return List.of();
    }
    FileTimes times = new FileTimes(table.schema(), time);
    // Naming a snapshot would bring that snapshot's columns, which a rename leaves behind.
    boolean isCurrent =
        table.currentSnapshot() != null && snapshotId == table.currentSnapshot().snapshotId();
    TableScan scan =
        isCurrent
            ? table.newScan().filter(times.around(wanted))
            : table.newScan().useSnapshot(snapshotId);
    List<LiveFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = scan.includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        files.add(
            new LiveFile(
                task.file().copyWithoutStats(),
                task.deletes().stream()
                    .map(delete -> delete.location() + "@" + delete.contentOffset())
                    .sorted()
                    .toList(),
                times.windowOf(task.file(), task.spec())));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  /** A hash that changes whenever the file would give other rows. */
  long hash() {
    return ByteBuffer.wrap(DigestUtils.sha256(file.location() + deletes)).getLong();
  }
}
