package dev.backfill.session;

import java.time.ZoneId;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import scala.Tuple2;

/**
 * A session in which no cluster default can change a number or widen a write. The caller's session
 * stays as it is.
 */
public final class PinnedSession {
  private static final Map<String, String> PINNED =
      Map.ofEntries(
          Map.entry("spark.sql.ansi.enabled", "true"),
          Map.entry("spark.sql.ansi.doubleQuotedIdentifiers", "false"),
          Map.entry("spark.sql.caseSensitive", "false"),
          Map.entry("spark.sql.timestampType", "TIMESTAMP_LTZ"),
          Map.entry("spark.sql.datetime.java8API.enabled", "true"),
          Map.entry("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
          Map.entry("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"),
          Map.entry("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED"),

          // ${...} in a user's text must stay text.
          Map.entry("spark.sql.variable.substitute", "false"),
          // Without it, Spark 4.1 with Delta's extension finds every parameter unbound.
          Map.entry("spark.sql.legacy.parameterSubstitution.constantsOnly", "true"),
          // Either would lose rows in silence.
          Map.entry("spark.sql.files.ignoreCorruptFiles", "false"),
          Map.entry("spark.sql.files.ignoreMissingFiles", "false"),
          // Each write chooses its own mode.
          Map.entry("spark.sql.sources.partitionOverwriteMode", "static"),
          Map.entry("spark.databricks.delta.schema.autoMerge.enabled", "false"),
          Map.entry("spark.databricks.delta.dynamicPartitionOverwrite.enabled", "true"),
          Map.entry("spark.databricks.delta.replaceWhere.dataColumns.enabled", "true"));

  private static final Set<String> DROPPED =
      Set.of(
          // Delta would skip our commits as repeats of the caller's.
          "spark.databricks.delta.write.txnAppId",
          "spark.databricks.delta.write.txnVersion",
          // Spark 4 warns at any mention of this one, so it is not pinned to its default.
          "spark.sql.parser.escapedStringLiterals");

  private PinnedSession() {}

  public static SparkSession from(SparkSession base, ZoneId zone) {
    SparkSession own = base.newSession();
    SQLConf settings = own.sessionState().conf();
    scala.collection.Iterator<Tuple2<String, String>> inherited =
        base.sessionState().conf().getAllConfs().iterator();
    while (inherited.hasNext()) {
      Tuple2<String, String> setting = inherited.next();
      settings.setConfString(setting._1(), setting._2());
    }
    DROPPED.stream().filter(settings::contains).forEach(settings::unsetConf);
    PINNED.forEach(settings::setConfString);
    settings.setConfString("spark.sql.session.timeZone", zone.getId());
    if (!base.catalog().currentCatalog().equals(own.catalog().currentCatalog())
        || !base.catalog().currentDatabase().equals(own.catalog().currentDatabase())) {
      own.catalog().setCurrentCatalog(base.catalog().currentCatalog());
      own.catalog().setCurrentDatabase(base.catalog().currentDatabase());
    }
    return own;
  }

  /**
   * For the progress table, which is small on any cluster: many tasks, re-planning and compiling
   * would only slow it.
   */
  public static SparkSession forBookkeeping(SparkSession base, ZoneId zone) {
    SparkSession own = from(base, zone);
    Map.of(
            "spark.databricks.delta.snapshotPartitions",
            "1",
            "spark.sql.shuffle.partitions",
            "2",
            "spark.sql.adaptive.enabled",
            "false",
            "spark.sql.codegen.wholeStage",
            "false")
        .forEach(own.conf()::set);
    return own;
  }
}
