package dev.backfill.source;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Location;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.SparkNeeded;
import dev.backfill.table.Landmark;
import dev.backfill.table.TableLogs;
import dev.backfill.time.TimeColumn;
import org.jspecify.annotations.Nullable;

/** What binding found of a source or a table, and how to tell that it still holds. */
public record InputMemo(
    ColumnTypes types,
    @Nullable TimeColumn time,
    @Nullable OfTable table,
    @Nullable OfFiles files) {
  /** Holds while nothing but the table's rows changes. */
  public record OfTable(Landmark landmark, @Nullable TimeColumn storedTime) {}

  /** Holds while the list of files has this hash, since any new file may bring other columns. */
  record OfFiles(String listing, FileStamps stamps) {}

  /** The source as it is now. Throws {@link SparkNeeded} if this no longer holds. */
  public RecalledInput recall(SourceSpec spec, FileAccess storage, TableLogs logs) {
    if (files == null) {
      return recall(spec.location(), logs);
    }
    FileListing now = FileListing.of(storage, spec, requireNonNull(spec.location().path()));
    if (!now.hash().equals(files.listing()) || now.hasStreamLog(storage, spec)) {
      throw new SparkNeeded();
    }
    return new RecalledInput(types, time, files.stamps());
  }

  /** The same for a table. */
  public RecalledInput recall(Location location, TableLogs logs) {
    OfTable known = requireNonNull(table);
    TableLogs.Followed now = logs.follow(location, known.landmark());
    return new RecalledInput(
        types, time, new TableStamps(now.snapshotId(), now.changes(), time, known.storedTime()));
  }
}
