package dev.backfill.source;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.FileListing.DataFile;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Files that Spark's own readers take, such as Parquet and ORC. */
final class SparkFiles {
  private SparkFiles() {}

  /**
   * Spark lists again, and keeps that list. Ours is the older, so a file that came in between shows
   * as a change later.
   */
  static Dataset<Row> read(SparkSession spark, SourceSpec spec, String path, List<DataFile> files) {
    Set<String> folderColumns = folderColumns(spec, files);
    boolean plainSubfolders =
        files.stream().anyMatch(file -> file.relativePath().matches("[^/]+/[^=]+/[^/]+"));
    DataFrameReader reader =
        spark
            .read()
            .format(spec.format())
            .option("recursiveFileLookup", plainSubfolders)
            .options(spec.options());
    Dataset<Row> guessed = reader.load(path);
    StructType wanted = withFoldersAsText(guessed.schema(), spec, folderColumns);
    return wanted.equals(guessed.schema()) ? guessed : reader.schema(wanted).load(path);
  }

  /** Spark would pass over a file that lies beside the {@code key=value} folders. */
  private static Set<String> folderColumns(SourceSpec spec, List<DataFile> files) {
    Set<String> columns = files.isEmpty() ? Set.of() : files.get(0).folders().keySet();
    for (DataFile file : files) {
      if (!file.folders().keySet().equals(columns)) {
        throw BackfillException.refused(
            "Cannot read the source " + spec.name() + ".",
            "%s and %s do not lie in key=value folders of the same keys."
                .formatted(files.get(0).relativePath(), file.relativePath()),
            "move the file that is out of place, or narrow the source's path.");
      }
    }
    return columns;
  }

  /** Spark takes {@code store=007} for the number 7, which no cast turns back. */
  private static StructType withFoldersAsText(
      StructType guessed, SourceSpec spec, Set<String> folderColumns) {
    String ddl = spec.schema();
    StructType declared = ddl == null ? new StructType() : StructType.fromDDL(ddl);
    return new StructType(
        Arrays.stream(guessed.fields())
            .map(
                field ->
                    folderColumns.contains(field.name().toLowerCase(Locale.ROOT))
                            && SafeCast.field(declared, field.name())
                                .filter(wanted -> wanted.dataType() instanceof StringType)
                                .isPresent()
                        ? DataTypes.createStructField(field.name(), DataTypes.StringType, true)
                        : field)
            .toArray(StructField[]::new));
  }
}
