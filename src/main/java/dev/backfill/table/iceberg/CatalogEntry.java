package dev.backfill.table.iceberg;

import dev.backfill.api.BackfillException;
import dev.backfill.io.Errors;
import java.util.Optional;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataTableScan;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;

/** A table's place in an Iceberg catalog, under the name that the pipeline file gives it. */
record CatalogEntry(Catalog catalog, TableIdentifier id, String name) {

  boolean isPartOfATable() {
    return id.namespace().length() > 1
        && catalog.tableExists(TableIdentifier.of(id.namespace().levels()));
  }

  /**
   * The job reads a table's metadata files itself, which would pass over what such a server
   * decides.
   */
  static boolean plansOnServer(Table table) {
    return !table.newScan().getClass().equals(DataTableScan.class);
  }

  BackfillException serverPlansScans() {
    return BackfillException.refused(
        "Cannot use the Iceberg table " + name + ".",
        "its catalog plans scans on the server, and backfill must see the table's files itself.",
        "let this job plan its own scans. As a source, it can also be read from a catalog that the cluster defines.");
  }

  /** The table as it is now, and not as the catalog has cached it. */
  Optional<Table> load() {
    try {
      catalog.invalidateTable(id);
      return Optional.of(catalog.loadTable(id)).filter(BaseTable.class::isInstance);
    } catch (NoSuchTableException e) {
      return Optional.empty();
    } catch (RuntimeException e) {
      throw BackfillException.refused(
          "Cannot read the Iceberg table " + name + ".",
          Errors.describe(e),
          "check your access to the catalog and to the table's files.",
          e);
    }
  }
}
