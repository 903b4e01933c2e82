package dev.backfill.table.iceberg;

import static java.util.Objects.requireNonNullElse;

import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;

/**
 * A state of an Iceberg table, as progress stores it.
 *
 * @param snapshot {@link #NO_SNAPSHOT} before the first commit
 * @param table a hash of its id
 * @param columns a hash of its columns, which can change without a snapshot
 * @param files in a window's stamp, a hash of that window's files; otherwise empty
 */
record Stamp(long snapshot, String table, String columns, String files) {
  static final long NO_SNAPSHOT = -1;
  private static final Pattern FORM = Pattern.compile("(-?\\d+)/(\\w+)/(\\w+)/(\\w*)");

  static Stamp of(Table table) {
    Schema schema = table.schema();
    Map<String, String> columns = new TreeMap<>();
    TypeUtil.indexByName(schema.asStruct())
        .forEach(
            (name, id) -> {
              Type type = schema.findType(id);
              columns.put(name, id + " " + (type.isNestedType() ? type.typeId() : type));
            });
    return new Stamp(
        table.currentSnapshot() == null ? NO_SNAPSHOT : table.currentSnapshot().snapshotId(),
        hash(idOf(table)),
        hash(columns.toString()),
        "");
  }

  /** An old table of format version 1 may have no id. */
  static String idOf(Table table) {
    return requireNonNullElse(
        ((HasTableOperations) table).operations().current().uuid(), table.location());
  }

  /** Empty for the stamp of another format. */
  static Optional<Stamp> parse(String text) {
    Matcher parts = FORM.matcher(text);
    return parts.matches()
        ? Optional.of(
            new Stamp(
                Long.parseLong(parts.group(1)), parts.group(2), parts.group(3), parts.group(4)))
        : Optional.empty();
  }

  boolean hasTableAndColumnsOf(Stamp other) {
    return table.equals(other.table) && columns.equals(other.columns);
  }

  Stamp withFiles(long hash) {
    return new Stamp(snapshot, table, columns, Long.toHexString(hash));
  }

  String text() {
    return snapshot + "/" + table + "/" + columns + "/" + files;
  }

  private static String hash(String text) {
    return DigestUtils.sha256Hex(text).substring(0, 12);
  }
}
