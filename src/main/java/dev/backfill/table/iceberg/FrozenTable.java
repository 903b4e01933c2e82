package dev.backfill.table.iceberg;

import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;

/**
 * A table that stays as it was: its snapshot together with its columns of that moment. Time travel
 * would give the columns of the snapshot's own time, and cannot name a table with no snapshot.
 */
class FrozenTable extends BaseTable {
  private static final long serialVersionUID = 1L;

  /** Spark 3.5 takes two scans for the same if their tables have one name. */
  FrozenTable(Table table, String state) {
    this(table, metadataOf(table), state);
  }

  private FrozenTable(Table table, TableMetadata metadata, String state) {
    super(frozen(table, metadata), table.name() + "@" + state);
  }

  /** With an earlier snapshot's rows under today's columns. */
  static Table at(Table table, long snapshotId) {
    TableMetadata now = metadataOf(table);
    return new FrozenTable(
        table,
        TableMetadata.buildFrom(now)
            .setBranchSnapshot(snapshotId, SnapshotRef.MAIN_BRANCH)
            .discardChanges()
            .withMetadataLocation(now.metadataFileLocation())
            .build(),
        "");
  }

  private static TableMetadata metadataOf(Table table) {
    return ((HasTableOperations) table).operations().current();
  }

  private static TableOperations frozen(Table table, TableMetadata metadata) {
    return new StaticTableOperations(metadata, table.io(), table.locationProvider()) {
      @Override
      public EncryptionManager encryption() {
        return table.encryption();
      }
    };
  }
}
