package dev.backfill.table.delta;

import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** How a Delta table is reached: by its files, or through its catalog alone. */
sealed interface Route permits ByPath, ByName {
  DeltaHistory history();

  /** Its full name in a catalog, quoted; null if it was given by its path. */
  @Nullable String name();

  Dataset<Row> read(DataFrameReader reader);

  DeltaMetadata metadata(long version);

  TableDefinition definition(long version, StructType columns);

  /** For messages: "at PATH", or the name. */
  @Override
  String toString();
}
