package dev.backfill.table.delta;

import static org.apache.spark.sql.functions.expr;

import dev.backfill.table.RowsChanged;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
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
  public CatalogHistory history() {
    return history;
  }

  @Override
  public Dataset<Row> read(DataFrameReader reader) {
    return reader.table(name);
  }

  /**
   * Not by {@code saveAsTable} with {@code replaceWhere}: to Spark that replaces the table, and in
   * a catalog that cannot stage one, it starts by dropping it.
   */
  void replace(Dataset<Row> rows, String condition, boolean addsColumns, String token) {
    try {
      rows.writeTo(name)
          .option("userMetadata", token)
          .option("mergeSchema", String.valueOf(addsColumns))
          .overwrite(expr(condition));
    } catch (NoSuchTableException e) {
      throw new RowsChanged();
    }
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

  boolean hasFeature(String feature) {
    Row detail = history.detail();
    return detail.<String>getList(detail.fieldIndex("tableFeatures")).stream()
        .anyMatch(listed -> listed.matches(feature));
  }

  @Override
  public String toString() {
    return name.replace("`", "");
  }
}
