package dev.backfill.table.iceberg;

import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkFunctionCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;

/**
 * {@link TableObjectProvider} for a write, which Spark can spread and sort as the table asks only
 * with a catalog that knows Iceberg's partition functions. Spark creates this class.
 */
public final class TableObjectCatalog extends SparkFunctionCatalog implements TableCatalog {
  private static final String NAME = "backfill_iceberg";

  static void append(Dataset<Row> rows, Table table) {
    rows.sparkSession().conf().set("spark.sql.catalog." + NAME, TableObjectCatalog.class.getName());
    TableObjectProvider.withRegistered(
        table,
        key -> {
          // Sorted rows need one open file a task, and not one a partition.
          rows.write()
              .option("fanout-enabled", false)
              // Shredding may store a VARIANT's value in another type.
              .option("shred-variants", false)
              .insertInto(NAME + "." + key);
          return key;
        });
  }

  @Override
  public SparkTable loadTable(Identifier table) {
    return TableObjectProvider.registered(table.name());
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    throw new UnsupportedOperationException();
  }

  @Override
  public SparkTable alterTable(Identifier table, TableChange... changes) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean dropTable(Identifier table) {
    throw new UnsupportedOperationException();
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    throw new UnsupportedOperationException();
  }
}
