package dev.backfill.testing;

import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;

/** The shared session's Iceberg catalog. */
public final class Lake {
  static final String NAME = "lake";
  private static final Path FOLDER =
      Path.of("target", "lake-" + UUID.randomUUID()).toAbsolutePath();
  private static final Map<String, String> PROPERTIES =
      Map.of(
          "type",
          "jdbc",
          "uri",
          "jdbc:h2:mem:lake;DB_CLOSE_DELAY=-1;DATABASE_TO_UPPER=FALSE",
          "warehouse",
          FOLDER.toString());

  private Lake() {}

  static void defineIn(SparkSession spark) {
    spark.conf().set("spark.sql.catalog." + NAME, SparkCatalog.class.getName());
    PROPERTIES.forEach(
        (key, value) -> spark.conf().set("spark.sql.catalog." + NAME + "." + key, value));
  }

  /** For Iceberg's Java API. */
  public static Table table(String name) {
    SparkSession spark = SharedSpark.session();
    return Spark3Util.loadIcebergCatalog(spark, NAME)
        .loadTable(TableIdentifier.parse(name.substring(NAME.length() + 1)));
  }

  /** A session with a catalog of its own, whose commits the shared one's cache does not see. */
  public static SparkSession anotherJob() {
    SparkSession spark = SharedSpark.session().newSession();
    defineIn(spark);
    return spark;
  }
}
