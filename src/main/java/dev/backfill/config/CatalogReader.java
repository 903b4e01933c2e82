package dev.backfill.config;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Reads one entry of {@code catalogs}. Its keys are Iceberg's own, and are passed on as they are.
 */
final class CatalogReader {
  private static final List<String> TYPES =
      List.of("glue", "rest", "jdbc", "hive", "hadoop", "nessie", "bigquery");

  private CatalogReader() {}

  static Map<String, String> read(Section catalog, PipelineFiles files) {
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(catalog.flattened());
    // Iceberg would otherwise look for a Hive metastore.
    if (catalog.oneOf("type", "catalog-impl").isEmpty()) {
      catalog.problem(
          "type",
          "is missing; it is one of "
              + String.join(", ", TYPES)
              + ", unless catalog-impl names a class");
    }
    String type = catalog.word("type", TYPES).orElse("");
    if (type.equals("jdbc")) {
      catalog.require("uri", "is the database's address, starting with jdbc:");
    }
    // For other types, the warehouse may be a name.
    if (type.equals("jdbc") || type.equals("hadoop")) {
      catalog.require("warehouse", "names the folder for new tables");
      catalog
          .text("warehouse")
          .ifPresent(folder -> properties.put("warehouse", files.resolve(folder)));
    }
    return Collections.unmodifiableMap(properties);
  }
}
