package dev.backfill.table.delta;

import java.util.Collections;
import java.util.Set;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A Delta table whose catalog forbids access by path. Nothing here learns where its files are. */
final class ByName implements Route {
  private final String name;
  private final CatalogHistory history;

  /** {@code name} is the full one, quoted. */
  ByName(SparkSession spark, String name) {
    this.name = name;
    this.history = new CatalogHistory(spark, name);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public CatalogHistory history() {
    return history;
  }

  @Override
  public Dataset<Row> read(DataFrameReader reader) {
    return reader.table(name);
  }

  @Override
  public DeltaMetadata metadata(long version) {
    return DeltaMetadata.described(history.detail());
  }

  /** Without generation expressions, which no public API shows. */
  @Override
  public TableDefinition definition(long version, StructType columns) {
    Row detail = history.detail();
    return new TableDefinition(columns, detail.getJavaMap(detail.fieldIndex("properties")));
  }

  boolean hasAnyFeature(Set<String> features) {
    return !Collections.disjoint(DeltaMetadata.described(history.detail()).features(), features);
  }

  @Override
  public String toString() {
    return name.replace("`", "");
  }
}
