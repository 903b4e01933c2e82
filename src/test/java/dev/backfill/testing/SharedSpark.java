package dev.backfill.testing;

import dev.backfill.launch.TestSessions;
import org.apache.spark.sql.SparkSession;

/** The one Spark session that all tests share. */
public final class SharedSpark {
  private static final SparkSession SESSION = TestSessions.create();

  static {
    Lake.defineIn(SESSION);
    GovernedCatalog.defineIn(SESSION);
  }

  private SharedSpark() {}

  public static SparkSession session() {
    // Rows get their time classes from the thread's active session, and JUnit's threads have none.
    if (SparkSession.getActiveSession().isEmpty()) {
      SparkSession.setActiveSession(SESSION);
    }
    return SESSION;
  }
}
