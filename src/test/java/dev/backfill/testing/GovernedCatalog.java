package dev.backfill.testing;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.V1Table;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.delta.catalog.DeltaCatalog;
import org.apache.spark.sql.execution.datasources.v2.V2SessionCatalog;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A catalog of managed Delta tables that forbids access by path in the way of Unity Catalog: it
 * alone has the key to their files, and hands it to Delta along with a table.
 */
public final class GovernedCatalog extends DeltaCatalog {
  private static final String NAME = "governed";
  private static final Set<String> WITHOUT_PAST = ConcurrentHashMap.newKeySet();
  private static final Map<String, Runnable> RIVALS = new ConcurrentHashMap<>();

  static void defineIn(SparkSession spark) {
    spark.conf().set("spark.sql.catalog." + NAME, GovernedCatalog.class.getName());
  }

  static String namespace(String name, Path folder) {
    SparkSession spark = SharedSpark.session();
    if (!spark.sessionState().catalog().databaseExists(name)) {
      spark.sql("CREATE DATABASE %s LOCATION 'governed:%s/governed'".formatted(name, folder));
    }
    return NAME + "." + name;
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    setDelegateCatalog(new Metastore(SparkSession.active().sessionState().catalog()));
  }

  private static final class Metastore extends V2SessionCatalog {
    private final SessionCatalog tables;

    Metastore(SessionCatalog tables) {
      super(tables);
      this.tables = tables;
    }

    @Override
    public Table loadTable(Identifier name) {
      CatalogTable table = ((V1Table) super.loadTable(name)).catalogTable();
      CatalogStorageFormat storage = table.storage();
      if (!storage.properties().contains(GovernedFileSystem.KEY)) {
        tables.alterTable(
            table.withNewStorage(
                storage.locationUri(),
                storage.inputFormat(),
                storage.outputFormat(),
                storage.compressed(),
                storage.serde(),
                storage.properties().updated(GovernedFileSystem.KEY, "granted")));
      }
      return super.loadTable(name);
    }
  }

  /** As with a row filter or a column mask. */
  public static void denyTimeTravel(String table) {
    WITHOUT_PAST.add(table);
  }

  /** Runs {@code rival} each time that {@code command} looks the table up. */
  public static void whenLoading(String table, Runnable rival, Runnable command) {
    RIVALS.put(table, rival);
    try {
      command.run();
    } finally {
      RIVALS.remove(table);
    }
  }

  @Override
  public Table loadTable(Identifier name) {
    Runnable rival = RIVALS.remove(NAME + "." + name);
    if (rival != null) {
      rival.run();
      RIVALS.put(NAME + "." + name, rival);
    }
    return super.loadTable(name);
  }

  @Override
  public Table loadTable(Identifier name, String version) {
    if (WITHOUT_PAST.contains(NAME + "." + name)) {
      throw new UnsupportedOperationException(
          "[ROW_LEVEL_SECURITY_FEATURE_NOT_SUPPORTED.TIME_TRAVEL]");
    }
    return super.loadTable(name, version);
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public StagedTable stageCreate(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    return super.stageCreate(name, schema, partitions, keyed(properties));
  }

  @Override
  public StagedTable stageCreateOrReplace(
      Identifier name, StructType schema, Transform[] partitions, Map<String, String> properties) {
    throw new UnsupportedOperationException("This catalog replaces no table");
  }

  private static Map<String, String> keyed(Map<String, String> properties) {
    Map<String, String> all = new HashMap<>(properties);
    all.put("option." + GovernedFileSystem.KEY, "granted");
    all.put(GovernedFileSystem.KEY, "granted");
    return all;
  }
}
