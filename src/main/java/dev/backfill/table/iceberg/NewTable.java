package dev.backfill.table.iceberg;

import dev.backfill.rows.Layout;
import dev.backfill.time.TimeColumn;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.spark.SparkSchemaUtil;

/** The Iceberg table that a first commit creates. */
final class NewTable {
  private NewTable() {}

  /** Nobody sees the table until the transaction is committed. */
  static Transaction begin(CatalogEntry entry, Layout layout) {
    Schema schema = SparkSchemaUtil.convert(layout.schema());
    return entry
        .catalog()
        .buildTable(entry.id(), schema)
        .withPartitionSpec(spec(schema, layout))
        .createTransaction();
  }

  private static PartitionSpec spec(Schema schema, Layout layout) {
    TimeColumn time = layout.time();
    if (time == null) {
      return PartitionSpec.unpartitioned();
    }
    String column = time.columns().get(0);
    PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
    if (time.kind() != TimeColumn.Kind.TIMESTAMP
        && time.kind() != TimeColumn.Kind.LOCAL_TIMESTAMP) {
      return spec.identity(column).build();
    }
    String name = column + "_day";
    while (schema.caseInsensitiveFindField(name) != null) {
      name += "_";
    }
    return spec.day(column, name).build();
  }
}
