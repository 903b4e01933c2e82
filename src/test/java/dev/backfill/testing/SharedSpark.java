package dev.backfill.testing;

import dev.backfill.TestSessions;
import org.apache.spark.sql.SparkSession;

/** The one Spark session that all tests share. */
public final class SharedSpark {
  private static final SparkSession SESSION = TestSessions.create();

  private SharedSpark() {}

  public static SparkSession session() {
    return SESSION;
  }
}
