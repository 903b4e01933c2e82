package dev.backfill.launch;

import static java.util.stream.Collectors.toMap;

import dev.backfill.api.BackfillException;
import dev.backfill.spark.EarlySettings;
import dev.backfill.table.delta.LogStores;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;

/** Finds the platform's Spark session, or creates one that can write Delta tables. */
public final class Sessions {
  private static final String EXTENSIONS = "spark.sql.extensions";
  private static final String DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension";

  private static final Pattern ACTS_AT_START =
      Pattern.compile(
          "spark\\.(kerberos\\..*|yarn\\.keytab|plugins|databricks\\.clusterUsageTags\\..*|remote)");

  private Sessions() {}

  public static Optional<SparkSession> existing() {
    return Stream.of(SparkSession.getActiveSession(), SparkSession.getDefaultSession())
        .filter(session -> session.isDefined())
        .map(session -> session.get())
        .findFirst();
  }

  public static SparkSession open() {
    SparkSession spark = existing().orElseGet(Sessions::create);
    S3Access.serveS3Scheme(spark);
    return spark;
  }

  /**
   * What {@link #open} would make of the system properties. Empty where more may happen as Spark
   * starts: a login, a plug-in, a log store of its own, or the refusal for want of Delta.
   */
  public static Optional<EarlySettings> earlySettings(Properties system) {
    Map<String, String> settings = new TreeMap<>();
    system.stringPropertyNames().stream()
        .filter(key -> key.startsWith("spark."))
        .forEach(key -> settings.put(key, system.getProperty(key)));
    if (!isOnClassPath(DELTA_EXTENSION)
        || LogStores.mayHideCommits(settings)
        || settings.keySet().stream().anyMatch(ACTS_AT_START.asMatchPredicate())) {
      return Optional.empty();
    }
    settings.putAll(additionsTo(settings));
    return Optional.of(new EarlySettings(settings, S3Access::serveS3Scheme));
  }

  private static SparkSession create() {
    if (!isOnClassPath(DELTA_EXTENSION)) {
      throw BackfillException.refused(
          "Cannot start Spark with Delta Lake.",
          "Delta's jars are not on the class path.",
          "pass the Delta release for your Spark in --packages or --jars; docs/guides/deploy.md lists them.");
    }
    SparkSession.Builder builder = SparkSession.builder();
    SparkConf given = new SparkConf();
    additionsTo(given).forEach(builder::config);
    if (given.get("spark.master", "").startsWith("spark://")
        && given.get("spark.submit.deployMode", "").equals("cluster")) {
      builder.config("spark.jars", withDriversJars(given.get("spark.jars", "")));
    }
    return builder.getOrCreate();
  }

  /** In standalone cluster mode, Spark fetches {@code --packages} for the driver alone. */
  private static String withDriversJars(String shipped) {
    Map<String, String> byName = new LinkedHashMap<>();
    Stream<String> loaded =
        Thread.currentThread().getContextClassLoader() instanceof URLClassLoader loader
            ? Stream.of(loader.getURLs()).map(URL::toString)
            : Stream.empty();
    Stream.concat(Stream.of(shipped.split(",", -1)), loaded)
        .forEach(jar -> byName.putIfAbsent(FilenameUtils.getName(jar), jar));
    return String.join(",", byName.values());
  }

  /** The settings that a new session needs besides those that the user or the platform gave. */
  static Map<String, String> additionsTo(SparkConf given) {
    return additionsTo(
        Stream.of(given.getAll()).collect(toMap(setting -> setting._1(), setting -> setting._2())));
  }

  private static Map<String, String> additionsTo(Map<String, String> given) {
    Map<String, String> settings = new TreeMap<>();
    settings.put("spark.app.name", "backfill");
    settings.put(
        "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    if (isLocal(given.getOrDefault("spark.master", "local"))) {
      settings.putAll(LocalSettings.forCores(Runtime.getRuntime().availableProcessors()));
    }
    settings.putAll(S3Access.logStoreSettings(given));
    settings.keySet().removeIf(given::containsKey);

    String extensions = given.getOrDefault(EXTENSIONS, "");
    if (!extensions.contains(DELTA_EXTENSION)) {
      settings.put(
          EXTENSIONS, extensions.isBlank() ? DELTA_EXTENSION : extensions + "," + DELTA_EXTENSION);
    }
    return settings;
  }

  static boolean isLocal(String master) {
    return master.equals("local") || master.startsWith("local[");
  }

  private static boolean isOnClassPath(String className) {
    return Thread.currentThread()
            .getContextClassLoader()
            .getResource(className.replace('.', '/') + ".class")
        != null;
  }
}
