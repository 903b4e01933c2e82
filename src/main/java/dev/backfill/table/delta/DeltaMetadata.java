package dev.backfill.table.delta;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.spark.sql.Row;

/**
 * A Delta table's id, partitioning, size and properties. {@code features} may leave out those that
 * an older protocol implies.
 */
record DeltaMetadata(
    String tableId,
    List<String> partitionColumns,
    long bytes,
    int readerVersion,
    Set<String> features,
    Map<String, String> properties) {
  static final String COLUMN_MAPPING = "delta.columnMapping.mode";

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
    Set<String> features = new TreeSet<>();
    checksum.at("/protocol/writerFeatures").forEach(feature -> features.add(feature.asText()));
    if (checksum.at("/protocol/minWriterVersion").asInt() == 6) {
      features.add("identityColumns");
    }
    Map<String, String> properties = new TreeMap<>();
    metadata
        .path("configuration")
        .fieldNames()
        .forEachRemaining(
            key -> properties.put(key, metadata.path("configuration").get(key).asText()));
    return Optional.of(
        new DeltaMetadata(
            metadata.path("id").asText(),
            columns,
            checksum.get("tableSizeBytes").asLong(),
            checksum.at("/protocol/minReaderVersion").asInt(),
            features,
            properties));
  }

  /** From DESCRIBE DETAIL. */
  static DeltaMetadata described(Row detail) {
    Map<String, String> properties = detail.getJavaMap(detail.fieldIndex("properties"));
    return new DeltaMetadata(
        detail.<String>getAs("id"),
        detail.getList(detail.fieldIndex("partitionColumns")),
        detail.<Long>getAs("sizeInBytes"),
        detail.<Integer>getAs("minReaderVersion"),
        new TreeSet<>(detail.<String>getList(detail.fieldIndex("tableFeatures"))),
        properties);
  }

  boolean mapsColumns() {
    return !properties.getOrDefault(COLUMN_MAPPING, "none").equalsIgnoreCase("none");
  }
}
