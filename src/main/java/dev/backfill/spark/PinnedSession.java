package dev.backfill.spark;

import static java.util.stream.Collectors.joining;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import scala.Tuple2;

/**
 * A session in which no cluster setting can change a number or a stored value. It starts from the
 * defaults of Spark and Delta, and takes from the caller's session only what tunes or connects. The
 * caller's session stays as it is.
 */
public final class PinnedSession {
  private static final String ZONE = "spark.sql.session.timeZone";
  private static final String EXCLUDED_RULES = "spark.sql.optimizer.excludedRules";
  private static final String OPTIMIZER = "org.apache.spark.sql.catalyst.optimizer.";

  /** Where the default differs between Spark's versions, or is not what the job needs. */
  private static final Map<String, String> PINNED =
      Map.ofEntries(
          Map.entry("spark.sql.ansi.enabled", "true"),
          Map.entry("spark.sql.datetime.java8API.enabled", "true"),
          Map.entry("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
          Map.entry("spark.sql.legacy.ctePrecedencePolicy", "CORRECTED"),
          Map.entry("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED"),
          Map.entry("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"),
          Map.entry("spark.sql.parquet.int96RebaseModeInRead", "CORRECTED"),
          Map.entry("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED"),
          // Other readers take the default, INT96, for nanoseconds, which span only 1677 to 2262.
          Map.entry("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"),
          // Shredding would store a VARIANT's 10 as a decimal, if 10.5 is in the same file.
          Map.entry("spark.sql.variant.inferShreddingSchema", "false"),
          // ${...} in a user's text must stay text.
          Map.entry("spark.sql.variable.substitute", "false"),
          // Without it, Spark 4.1 with Delta's extension finds every parameter unbound.
          Map.entry("spark.sql.legacy.parameterSubstitution.constantsOnly", "true"),
          // Delta would work out a generated partition value in our zone rather than its writer's,
          // and skip files that hold wanted rows. The files' statistics still narrow the scan.
          Map.entry(
              "spark.databricks.delta.generatedColumn.partitionFilterOptimization.enabled",
              "false"));

  private static final Pattern SQL_TUNING =
      startingWith(
          "spark.sql.",
          "adaptive. shuffle. autoBroadcastJoinThreshold broadcast maxBroadcast join. cbo."
              + " statistics. codegen. inMemory exchange. sort. bucketing. windowExec. sortMergeJoinExec."
              + " objectHashAggregate. leafNodeDefaultParallelism maxSinglePartitionBytes"
              + " maxConcurrentOutputFileWriters analyzer.maxIterations optimizer.maxIterations"
              + " optimizer.excludedRules optimizer.dynamicPartitionPruning. optimizer.runtime"
              + " constraintPropagation. execution.useObjectHashAggregateExec"
              + " files.max files.min files.openCostInBytes sources.parallelPartitionDiscovery."
              + " sources.commitProtocolClass sources.outputCommitterClass sources.bucketing."
              + " parquet.compression. parquet.columnarReaderBatchSize parquet.enableVectorizedReader"
              + " parquet.enableNestedColumnVectorizedReader parquet.output.committer. parquet.fs."
              + " orc.columnarReaderBatchSize orc.enableVectorizedReader"
              + " catalog. defaultCatalog hive.metastore hive.convertMetastore hive.manageFilesourcePartitions"
              + " hive.filesourcePartitionFileCacheSize artifact. ui. debug. redaction. planChangeLog."
              + " maxMetadataStringLength maxPlanStringLength");

  private static final String DELTA = "spark.databricks.delta.";
  private static final Pattern DELTA_TUNING =
      startingWith(
          DELTA,
          "snapshotPartitions snapshotCache. optimize. optimizeWrite. autoCompact. checkpoint"
              + " maxCommitAttempts properties.defaults. catalog. logStore multiClusterWrites."
              + " preview. writeChecksumFile. delta.log.cacheSize");

  private static final String ICEBERG = "spark.sql.iceberg.";
  private static final Pattern ICEBERG_TUNING =
      startingWith(
          ICEBERG,
          "vectorization. planning. distribution-mode compression- data-planning-mode delete-planning-mode advisory-partition-size locality. executor-cache. read.");

  private static final String COMET = "spark.comet.";
  private static final String COMET_ENABLED = COMET + "enabled";
  private static final String HAS_COMET = "spark.backfill.hasComet";
  private static final Pattern COMET_TUNING =
      startingWith(
          COMET,
          "batchSize memory exec.memoryPool maxTempDirectorySize shuffle.compression. explain metrics.");

  private PinnedSession() {}

  public static SparkSession from(SparkSession base, ZoneId zone) {
    SparkSession own = base.newSession();
    SQLConf settings = own.sessionState().conf();
    settingsOf(own).keySet().stream()
        .filter(key -> !isLetThrough(key, settings))
        .forEach(settings::unsetConf);
    settingsOf(base)
        .forEach(
            (key, value) -> {
              if (isLetThrough(key, settings)) {
                settings.setConfString(key, value);
              }
            });
    PINNED.forEach(settings::setConfString);
    settings.setConfString(ZONE, zone.getId());
    if (base.sparkContext().getConf().get("spark.plugins", "").contains("CometPlugin")) {
      settings.setConfString(
          HAS_COMET, base.conf().get(HAS_COMET, base.conf().get(COMET_ENABLED, "true")));
      // Digests, checks, backups and commits are Spark's own work.
      settings.setConfString(COMET_ENABLED, "false");
    }
    settings.setConfString(
        EXCLUDED_RULES,
        Stream.concat(
                faultyRules(base.version()).stream().map(rule -> OPTIMIZER + rule),
                Stream.of(base.conf().get(EXCLUDED_RULES, "")).filter(rules -> !rules.isBlank()))
            .collect(joining(",")));
    if (!base.catalog().currentCatalog().equals(own.catalog().currentCatalog())
        || !base.catalog().currentDatabase().equals(own.catalog().currentDatabase())) {
      own.catalog().setCurrentCatalog(base.catalog().currentCatalog());
      own.catalog().setCurrentDatabase(base.catalog().currentDatabase());
    }
    return own;
  }

  /**
   * For the progress table and for tests, which are small on any cluster: many tasks, re-planning
   * and compiling would only slow them.
   */
  public static SparkSession forFewRows(SparkSession base, ZoneId zone) {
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

  /**
   * A twin in which Apache DataFusion Comet runs what it marks as compatible, if the cluster has
   * it.
   */
  public static Optional<SparkSession> withComet(SparkSession pinned) {
    if (!Boolean.parseBoolean(pinned.conf().get(HAS_COMET, "false"))) {
      return Optional.empty();
    }
    SparkSession own = from(pinned, zoneOf(pinned));
    own.conf().set(COMET_ENABLED, "true");
    own.conf().set(COMET + "exec.strictFloatingPoint", "true");
    // Its Iceberg reader is known to give other values than Spark for some files.
    own.conf().set(COMET + "scan.icebergNative.enabled", "false");
    return Optional.of(own);
  }

  public static ZoneId zoneOf(SparkSession session) {
    return ZoneId.of(session.conf().get(ZONE), ZoneId.SHORT_IDS);
  }

  /** Optimisations that were seen to change an answer. */
  private static List<String> faultyRules(String sparkVersion) {
    // These put the join of an IN subquery between a LIMIT and its ORDER BY.
    List<String> rules =
        new ArrayList<>(
            List.of("PushProjectionThroughLimit", "PushProjectionThroughLimitAndOffset"));
    if (sparkVersion.startsWith("3.")) {
      // It makes a correlated count(*) of an empty input NULL.
      rules.add("PropagateEmptyRelation");
    }
    return rules;
  }

  /** What no session can change, and what belongs to a file system or plug-in, passes too. */
  private static boolean isLetThrough(String key, SQLConf settings) {
    if (key.startsWith(DELTA)) {
      return DELTA_TUNING.matcher(key).lookingAt();
    }
    if (key.startsWith(COMET)) {
      return COMET_TUNING.matcher(key).lookingAt();
    }
    // With spark.wap.branch, Iceberg would read and write a branch in the table's place.
    if (key.startsWith(ICEBERG) || key.startsWith("spark.wap.")) {
      return ICEBERG_TUNING.matcher(key).lookingAt();
    }
    return !key.startsWith("spark.sql.")
        || SQL_TUNING.matcher(key).lookingAt()
        || !(settings.isModifiable(key) || key.startsWith("spark.sql.legacy."));
  }

  private static Map<String, String> settingsOf(SparkSession session) {
    Map<String, String> settings = new HashMap<>();
    scala.collection.Iterator<Tuple2<String, String>> all =
        session.sessionState().conf().getAllConfs().iterator();
    while (all.hasNext()) {
      Tuple2<String, String> setting = all.next();
      settings.put(setting._1(), setting._2());
    }
    return settings;
  }

  private static Pattern startingWith(String prefix, String words) {
    return Pattern.compile((prefix + "(" + words.replace(' ', '|') + ")").replace(".", "\\."));
  }
}
