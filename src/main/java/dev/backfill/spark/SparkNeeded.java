package dev.backfill.spark;

/**
 * Ends an attempt to plan from logs and file lists alone, at the first question that they cannot
 * answer. Planning writes nothing, so it is then simply repeated with Spark.
 */
public final class SparkNeeded extends RuntimeException {
  private static final long serialVersionUID = 1L;
}
