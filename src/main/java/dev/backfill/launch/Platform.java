package dev.backfill.launch;

import dev.backfill.spark.Databricks;
import java.util.Map;
import java.util.Properties;

/** Who owns the JVM, which decides how a command may end. */
public enum Platform {
  /** A plain JVM or spark-submit: the job stops its session and exits with its code. */
  OWN_PROCESS,
  /** YARN's application master, which takes any {@code System.exit} for a failure. */
  YARN_CLUSTER,
  /** Databricks, or another host whose session was there first and must live on. */
  HOSTED;

  public static Platform detect(
      Map<String, String> environment, Properties system, boolean sessionExists) {
    if (sessionExists || Databricks.isIn(environment)) {
      return HOSTED;
    }
    boolean yarnCluster =
        "yarn".equals(system.getProperty("spark.master"))
            && "cluster".equals(system.getProperty("spark.submit.deployMode"));
    return yarnCluster ? YARN_CLUSTER : OWN_PROCESS;
  }
}
