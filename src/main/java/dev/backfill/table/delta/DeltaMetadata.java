package dev.backfill.table.delta;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Row;

/** A Delta table's id, partitioning, size and reader features. */
record DeltaMetadata(
    String tableId,
    List<String> partitionColumns,
    long bytes,
    int readerVersion,
    boolean mapsColumns) {
  private static final String COLUMN_MAPPING = "delta.columnMapping.mode";

  /** From a version's checksum file, which costs no Spark job. Not every writer leaves one. */
  static Optional<DeltaMetadata> inChecksum(JsonNode checksum) {
    JsonNode metadata = checksum.path("metadata");
    if (!metadata.has("partitionColumns")
        || !checksum.hasNonNull("protocol")
        || !checksum.has("tableSizeBytes")) {
      return Optional.empty();
    }
    List<String> columns = new ArrayList<>();
    metadata.get("partitionColumns").forEach(column -> columns.add(column.asText()));
    return Optional.of(
        new DeltaMetadata(
            metadata.path("id").asText(),
            columns,
            checksum.get("tableSizeBytes").asLong(),
            checksum.at("/protocol/minReaderVersion").asInt(),
            maps(metadata.path("configuration").path(COLUMN_MAPPING).asText("none"))));
  }

  /** From DESCRIBE DETAIL. */
  static DeltaMetadata described(Row detail) {
    Map<String, String> properties = detail.getJavaMap(detail.fieldIndex("properties"));
    return new DeltaMetadata(
        detail.<String>getAs("id"),
        detail.getList(detail.fieldIndex("partitionColumns")),
        detail.<Long>getAs("sizeInBytes"),
        detail.<Integer>getAs("minReaderVersion"),
        maps(properties.getOrDefault(COLUMN_MAPPING, "none")));
  }

  private static boolean maps(String mode) {
    return !mode.equalsIgnoreCase("none");
  }
}
