package dev.backfill.bind;

import dev.backfill.config.Location;
import dev.backfill.ledger.Entry;
import dev.backfill.rows.SafeCast;
import dev.backfill.state.StateFolders;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.Snapshot;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableFormat;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A backfill's computed partitions, in tables of their own until they are published. */
public final class Stage {
  private final SparkSession spark;
  private final TableFormat format;
  private final StateFolders folders;
  private final ProgressStore progress;
  private final String id;
  private final Map<String, StoredTable> tables = new ConcurrentHashMap<>();

  Stage(
      SparkSession spark,
      TableFormat format,
      StateFolders folders,
      ProgressStore progress,
      String id) {
    this.spark = spark;
    this.format = format;
    this.folders = folders;
    this.progress = progress;
    this.id = id;
  }

  public StoredTable table(String name) {
    return tables.computeIfAbsent(
        name, key -> format.table(new Location(folders.stagedTable(id, name), null)));
  }

  /** None if they were staged under other columns. */
  public Dataset<Row> rows(BoundTable table) {
    return table(table.name())
        .latest()
        .map(Snapshot::rows)
        .filter(rows -> SafeCast.isSame(rows.schema(), table.layout().schema()))
        .orElseGet(() -> spark.createDataFrame(List.<Row>of(), table.layout().schema()));
  }

  /** Rows under other columns came from another query, and are all to be staged again. */
  public void dropIfOtherColumns(BoundTable table) {
    if (table(table.name())
        .latest()
        .filter(held -> !SafeCast.isSame(held.rows().schema(), table.layout().schema()))
        .isPresent()) {
      folders.removeStagedTable(id, table.name());
    }
  }

  /** The staged partitions that the table has not taken yet. */
  public NavigableMap<Partition, Entry> unpublished(BoundTable table) {
    return progress.ledger().unpublished(table.model(), id);
  }

  Optional<Overlay> overlay(BoundTable table) {
    List<Partition> staged =
        unpublished(table).entrySet().stream()
            .filter(
                entry -> entry.getValue().requireEvidence().logic().equals(table.model().logic()))
            .map(Map.Entry::getKey)
            .toList();
    return staged.isEmpty()
        ? Optional.empty()
        : Optional.of(new Overlay(Windows.covering(staged), rows(table)));
  }
}
