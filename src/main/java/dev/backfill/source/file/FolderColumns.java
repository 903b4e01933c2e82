package dev.backfill.source.file;

import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.file.FileListing.DataFile;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The columns that {@code key=value} folders give. Their types follow from all of a source's
 * folders, so they are the same whichever files a batch reads.
 */
record FolderColumns(StructType schema) {
  private static final FolderColumns NONE = new FolderColumns(new StructType());

  private static final String DATE = "\\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])";

  /**
   * What files must share to be read in one scan. Spark reads an unbroken run of key folders.
   *
   * @param start the folder in which that run begins; absent without one
   * @param above the values of the keys that are not in the run
   */
  record Branch(@Nullable Path start, Map<String, String> above) {}

  static FolderColumns of(String source, List<DataFile> files, StructType declared) {
    if (files.isEmpty()) {
      return NONE;
    }
    DataFile first = files.get(0);
    Set<String> keys = first.folders().keySet();
    for (DataFile file : files) {
      if (!file.folders().keySet().equals(keys)) {
        throw BackfillException.refused(
            "Cannot read the source " + source + ".",
            "%s and %s do not lie in key=value folders of the same keys."
                .formatted(first.path(), file.path()),
            "move the file that is out of place, or narrow the source's path.");
      }
    }
    // Without folder columns, files of any folders can share a scan.
    if (!declared.isEmpty()
        && keys.stream().allMatch(key -> SafeCast.field(declared, key).isEmpty())) {
      return NONE;
    }
    List<StructField> fields = new ArrayList<>();
    for (String key : keys) {
      // As a number, store=007 would be 7, which no cast turns back.
      boolean isText =
          SafeCast.field(declared, key).filter(f -> f.dataType() instanceof StringType).isPresent();
      List<String> values =
          files.stream()
              .map(file -> valueOf(file.folders().get(key)))
              .filter(Objects::nonNull)
              .distinct()
              .toList();
      fields.add(
          DataTypes.createStructField(
              spelling(key, first.path()), isText ? DataTypes.StringType : typeOf(values), true));
    }
    return new FolderColumns(DataTypes.createStructType(fields));
  }

  Branch branchOf(DataFile file) {
    if (schema.isEmpty()) {
      return new Branch(null, Map.of());
    }
    Map<String, String> above = new LinkedHashMap<>(file.folders());
    Path folder = file.path().getParent();
    while (!FileListing.isKeyFolder(folder.getName())) {
      folder = folder.getParent();
    }
    while (FileListing.isKeyFolder(folder.getName())
        && above.remove(FileListing.keyOf(folder.getName()).toLowerCase(Locale.ROOT)) != null) {
      folder = folder.getParent();
    }
    return new Branch(folder, above);
  }

  /** The files' own columns and these. A folder hides a file's column of the same name. */
  Dataset<Row> load(DataFrameReader reader, StructType own, Branch branch, String[] paths) {
    Path start = branch.start();
    if (start == null) {
      return reader.option("recursiveFileLookup", true).schema(own).load(paths);
    }
    Dataset<Row> rows =
        reader.option("basePath", start.toString()).schema(addedTo(own)).load(paths);
    for (Map.Entry<String, String> key : branch.above().entrySet()) {
      StructField field = SafeCast.field(schema, key.getKey()).orElseThrow();
      rows = rows.withColumn(field.name(), lit(valueOf(key.getValue())).cast(field.dataType()));
    }
    return rows;
  }

  StructType addedTo(StructType own) {
    List<StructField> fields = new ArrayList<>();
    for (StructField field : own.fields()) {
      fields.add(SafeCast.field(schema, field.name()).orElse(field));
    }
    for (StructField field : schema.fields()) {
      if (!fields.contains(field)) {
        fields.add(field);
      }
    }
    return DataTypes.createStructType(fields);
  }

  boolean has(String column) {
    return SafeCast.field(schema, column).isPresent();
  }

  private static @Nullable String valueOf(@Nullable String text) {
    return StringUtils.isEmpty(text) || ExternalCatalogUtils.DEFAULT_PARTITION_NAME().equals(text)
        ? null
        : text;
  }

  private static String spelling(String key, Path file) {
    return List.of(file.getParent().toUri().getPath().split("/", -1)).stream()
        .filter(FileListing::isKeyFolder)
        .map(FileListing::keyOf)
        .filter(key::equalsIgnoreCase)
        .reduce((upper, lower) -> lower)
        .orElse(key);
  }

  /** The type that Spark would choose, except that {@code 1d} and {@code 2e5} stay text. */
  private static DataType typeOf(List<String> values) {
    if (values.isEmpty()) {
      return DataTypes.StringType;
    }
    if (allMatch(values, "[-+]?\\d{1," + DecimalType.MAX_PRECISION() + "}")) {
      List<BigInteger> numbers = values.stream().map(BigInteger::new).toList();
      int bits = numbers.stream().mapToInt(BigInteger::bitLength).max().orElseThrow();
      int digits = numbers.stream().mapToInt(n -> n.abs().toString().length()).max().orElseThrow();
      return bits < Integer.SIZE
          ? DataTypes.IntegerType
          : bits < Long.SIZE ? DataTypes.LongType : DataTypes.createDecimalType(digits, 0);
    }
    if (allMatch(values, "[-+]?(\\d{1,9}|\\d*\\.\\d+(E-?\\d+)?)")) {
      return DataTypes.DoubleType;
    }
    if (allMatch(values, DATE)) {
      return DataTypes.DateType;
    }
    return allMatch(values, DATE + "( \\d\\d:\\d\\d:\\d\\d(\\.\\d)?)?")
        ? DataTypes.TimestampType
        : DataTypes.StringType;
  }

  private static boolean allMatch(List<String> values, String pattern) {
    return values.stream().allMatch(Pattern.compile(pattern).asMatchPredicate());
  }
}
