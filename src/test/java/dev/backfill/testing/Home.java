package dev.backfill.testing;

import java.nio.file.Path;
import org.apache.commons.codec.digest.DigestUtils;

/** The ways in which a table can be kept. A folder stands for a namespace of its own. */
public enum Home {
  DELTA_BY_PATH,
  /** In a {@link GovernedCatalog}. */
  DELTA_BY_NAME,
  /** In a JDBC catalog that the session defines, with Iceberg's cache on. */
  ICEBERG;

  /** The table as SQL names it. */
  public String name(Path folder, String table) {
    String namespace = "n" + DigestUtils.sha256Hex(folder.toString()).substring(0, 12);
    return switch (this) {
      case DELTA_BY_PATH -> "delta.`" + folder.resolve(table) + "`";
      case DELTA_BY_NAME -> GovernedCatalog.namespace(namespace, folder) + "." + table;
      case ICEBERG -> Lake.NAME + "." + namespace + "." + table;
    };
  }

  /** The key that says where the table is. */
  public String key(Path folder, String table) {
    return this == DELTA_BY_PATH ? "path=" + table : "table=" + name(folder, table);
  }

  public String provider() {
    return this == ICEBERG ? "iceberg" : "delta";
  }
}
