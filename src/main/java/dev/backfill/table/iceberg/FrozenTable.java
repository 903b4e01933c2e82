package dev.backfill.table.iceberg;

import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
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
    super(frozen(table), table.name() + "@" + state);
  }

  private static TableOperations frozen(Table table) {
    return new StaticTableOperations(
        ((HasTableOperations) table).operations().current(), table.io(), table.locationProvider()) {
      @Override
      public EncryptionManager encryption() {
        return table.encryption();
      }
    };
  }
}
