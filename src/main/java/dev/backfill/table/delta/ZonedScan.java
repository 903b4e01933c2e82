package dev.backfill.table.delta;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.time.Sql;
import java.util.Arrays;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.GreaterThanOrEqual;
import org.apache.spark.sql.sources.IsNull;
import org.apache.spark.sql.sources.LessThan;
import org.apache.spark.sql.sources.Or;
import org.apache.spark.sql.sources.PrunedFilteredScan;
import org.apache.spark.sql.types.StructType;

/**
 * Lets one session query a table that another session scans, so that the partition values are read
 * in that other session's zone. Columns and time ranges are passed on, and still narrow the scan.
 */
final class ZonedScan extends BaseRelation implements PrunedFilteredScan {
  private final Dataset<Row> table;
  private final SparkSession reader;
  private final long bytes;

  ZonedScan(Dataset<Row> table, SparkSession reader, long bytes) {
    this.table = table;
    this.reader = reader;
    this.bytes = bytes;
  }

  @Override
  public SQLContext sqlContext() {
    return reader.sqlContext();
  }

  @Override
  public StructType schema() {
    return table.schema();
  }

  @Override
  public long sizeInBytes() {
    return bytes;
  }

  @Override
  public boolean needConversion() {
    return false;
  }

  /** Without conversion, Spark expects its internal rows under this type. */
  @Override
  @SuppressWarnings("unchecked")
  public RDD<Row> buildScan(String[] columns, Filter[] filters) {
    Dataset<Row> scan =
        table
            .where(Arrays.stream(filters).map(ZonedScan::atLeast).reduce(lit(true), Column::and))
            .select(Arrays.stream(columns).map(name -> col(Sql.name(name))).toArray(Column[]::new));
    RDD<?> rows = table.sparkSession().withActive(() -> scan.queryExecution().toRdd());
    return (RDD<Row>) rows;
  }

  /** True for at least the rows that pass the filter; Spark applies the filter itself as well. */
  private static Column atLeast(Filter filter) {
    if (filter instanceof And both) {
      return atLeast(both.left()).and(atLeast(both.right()));
    } else if (filter instanceof Or either) {
      return atLeast(either.left()).or(atLeast(either.right()));
    } else if (filter instanceof GreaterThanOrEqual from) {
      return col(from.attribute()).geq(from.value());
    } else if (filter instanceof LessThan until) {
      return col(until.attribute()).lt(until.value());
    }
    return filter instanceof IsNull absent ? col(absent.attribute()).isNull() : lit(true);
  }
}
