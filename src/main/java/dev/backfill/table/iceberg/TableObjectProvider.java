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

/**
 * Lets Spark read an Iceberg table object, though its API takes only names: the object is
 * registered under a random key. Spark creates this class.
 */
public final class TableObjectProvider implements TableProvider {
  private static final String KEY = "table";
  private static final Map<String, SparkTable> REGISTERED = new ConcurrentHashMap<>();

  static Dataset<Row> read(SparkSession spark, Table table) {
    return withRegistered(
        table,
        key -> spark.read().format(TableObjectProvider.class.getName()).option(KEY, key).load());
  }

  /** The table is registered under the key until {@code use} returns. */
  static <T> T withRegistered(Table table, Function<String, T> use) {
    String key = "t" + UUID.randomUUID().toString().replace("-", "");
    // On Spark 3.5 the constructor also asks whether to refresh. Spare arguments are dropped.
    REGISTERED.put(
        key,
        DynConstructors.builder(SparkTable.class)
            .impl(SparkTable.class, Table.class)
            .impl(SparkTable.class, Table.class, boolean.class)
            .<SparkTable>build()
            .newInstance(table, false));
    try {
      return use.apply(key);
    } finally {
      REGISTERED.remove(key);
    }
  }

  static SparkTable registered(String key) {
    return requireNonNull(REGISTERED.get(key));
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return SparkSchemaUtil.convert(registered(requireNonNull(options.get(KEY))).table().schema());
  }

  @Override
  public SparkTable getTable(
      StructType schema, Transform[] partitioning, Map<String, String> options) {
    return registered(requireNonNull(options.get(KEY)));
  }
}
