package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.iceberg.Table;
import org.apache.iceberg.common.DynConstructors;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Hands Spark a table object, where its API takes only names. Spark creates this class. */
public final class Handover implements TableProvider {
  private static final String KEY = "table";
  private static final Map<String, SparkTable> WAITING = new ConcurrentHashMap<>();

  static Dataset<Row> read(SparkSession spark, Table table) {
    return under(
        table, key -> spark.read().format(Handover.class.getName()).option(KEY, key).load());
  }

  /** The table can be had by the key until {@code use} returns. */
  static <T> T under(Table table, Function<String, T> use) {
    String key = "t" + UUID.randomUUID().toString().replace("-", "");
    // On Spark 3.5 the constructor also asks whether to refresh. Spare arguments are dropped.
    WAITING.put(
        key,
        DynConstructors.builder(SparkTable.class)
            .impl(SparkTable.class, Table.class)
            .impl(SparkTable.class, Table.class, boolean.class)
            .<SparkTable>build()
            .newInstance(table, false));
    try {
      return use.apply(key);
    } finally {
      WAITING.remove(key);
    }
  }

  static SparkTable waiting(String key) {
    return requireNonNull(WAITING.get(key));
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return SparkSchemaUtil.convert(waiting(requireNonNull(options.get(KEY))).table().schema());
  }

  @Override
  public SparkTable getTable(
      StructType schema, Transform[] partitioning, Map<String, String> options) {
    return waiting(requireNonNull(options.get(KEY)));
  }
}
