package dev.backfill.api;

import java.time.ZonedDateTime;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A table's logic in Java, named by {@code class}. It needs a public no-argument constructor. */
public interface Transformation {
  /** The sources and tables that {@link #apply} reads. */
  Set<String> reads();

  /** Change it whenever the logic changes: that is what makes finished partitions stale. */
  String version();

  /** The rows of one partition. May be called for several partitions at once. */
  Dataset<Row> apply(Context context);

  /** One partition's view of the pipeline. */
  interface Context {
    SparkSession spark();

    /** An input named by {@link #reads}, cut to this partition's window. */
    Dataset<Row> input(String name);

    /** The partition's start in the pipeline's zone. */
    ZonedDateTime start();

    /** The partition's end, which it does not include. */
    ZonedDateTime end();

    /** The pipeline's {@code vars}: strings, booleans, integers and decimals. */
    Map<String, Object> vars();
  }
}
