package dev.backfill.testing;

import dev.backfill.config.Logic;
import dev.backfill.query.Query;
import dev.backfill.query.Views;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Queries of a pipeline that has no views. */
public final class Queries {
  private Queries() {}

  public static Query ofSql(
      SparkSession spark,
      String table,
      String sql,
      String origin,
      int firstLine,
      Map<String, Object> vars) {
    return new Views(spark, Map.of(), vars).queryOf(table, new Logic(sql, origin, firstLine, null));
  }

  public static Query ofClass(
      SparkSession spark, String table, String className, Map<String, Object> vars) {
    return new Views(spark, Map.of(), vars).queryOf(table, new Logic(null, "", 1, className));
  }
}
