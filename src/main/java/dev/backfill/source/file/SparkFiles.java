package dev.backfill.source.file;

import static java.util.stream.Collectors.toCollection;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.SafeCast;
import dev.backfill.source.file.FileListing.DataFile;
import dev.backfill.source.file.FolderColumns.Branch;
import dev.backfill.source.text.SparkValues;
import dev.backfill.time.Sql;
import dev.backfill.time.Windows;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Files that Spark's own readers take. Spark would read all by the schema of one; here the files of
 * each schema are a scan of their own, which is then brought to the source's columns.
 */
final class SparkFiles implements FileInput.Reader {
  static final Set<String> FORMATS = Set.of("parquet", "orc", "avro", "text", "xml", "binaryfile");

  private static final List<String> OWN_OPTIONS =
      List.of("basePath", "recursiveFileLookup", "mergeSchema", "optionalColumns", "streamLog");

  private final SparkSession spark;
  private final SourceSpec spec;
  private final Function<List<DataFile>, List<FileSchema>> schemas;
  private final Set<String> optional;
  private final List<DataFile> files;
  private final FolderColumns folders;
  private final StructType schema;
  private List<DataFile> lastFiles = List.of();
  private List<Scan> lastScans = List.of();

  /** What the files of one scan share. */
  private record ScanKey(FileSchema schema, Branch branch) {}

  private record Scan(String label, Dataset<Row> rows) {}

  SparkFiles(SparkSession spark, SourceSpec spec, FileListing listing, ZoneId zone) {
    this.spark = spark;
    this.spec = spec;
    this.optional =
        Arrays.stream(spec.options().getOrDefault("optionalColumns", "").split(",", -1))
            .map(String::strip)
            .filter(name -> !name.isEmpty())
            .collect(toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
    String recursive = spec.options().get("recursiveFileLookup");
    FileListing found =
        "false".equalsIgnoreCase(recursive) ? listing.withoutPlainSubfolders() : listing;
    List<DataFile> nonEmpty = nonEmpty(found.files());
    this.schemas = schemasOf(nonEmpty, zone);
    List<DataFile> firstAndLast =
        nonEmpty.isEmpty()
            ? List.of()
            : List.of(nonEmpty.get(0), nonEmpty.get(nonEmpty.size() - 1));
    String ddl = spec.schema();
    StructType declared =
        ddl == null ? new StructType() : SparkValues.asRead(StructType.fromDDL(ddl));
    Predicate<String> isLacking =
        key ->
            SafeCast.field(declared, key).isPresent()
                && schemas.apply(firstAndLast).stream()
                    .allMatch(own -> SafeCast.field(own.stored(), key).isEmpty());
    this.files =
        "true".equalsIgnoreCase(recursive)
            ? found.withoutFolderColumns().files()
            : found.withKeysOfTop(isLacking).files();
    this.folders = FolderColumns.of(spec.name(), nonEmpty(files), declared);
    this.schema = declared.isEmpty() ? inferred(nonEmpty) : declared;
    requireColumns(schemas.apply(firstAndLast).stream().map(own -> noRows(own).schema()).toList());
  }

  List<DataFile> files() {
    return files;
  }

  StructType schema() {
    return schema;
  }

  @Override
  public Dataset<Row> read(List<DataFile> chosen, Windows windows) {
    return conformed(chosen, this::isOptional);
  }

  @Override
  public Optional<Dataset<Row>> readToDigest(List<DataFile> chosen) {
    return Optional.of(conformed(chosen, column -> true));
  }

  private Dataset<Row> conformed(List<DataFile> chosen, Predicate<String> mayBeAbsent) {
    return union(
        scans(chosen).stream()
            .map(
                scan ->
                    new FileCast(spec.name(), scan.label(), scan.rows(), mayBeAbsent).to(schema))
            .toList());
  }

  /**
   * Unites by halves: each union analyses all that it holds, so a chain would take quadratic time.
   */
  private Dataset<Row> union(List<Dataset<Row>> parts) {
    if (parts.size() < 2) {
      return parts.isEmpty() ? spark.createDataFrame(List.<Row>of(), schema) : parts.get(0);
    }
    int half = parts.size() / 2;
    return union(parts.subList(0, half)).union(union(parts.subList(half, parts.size())));
  }

  /** Spark looks up every file that it is given, so the scans of the last list are kept. */
  private synchronized List<Scan> scans(List<DataFile> chosen) {
    List<DataFile> nonEmpty = nonEmpty(chosen);
    if (!nonEmpty.equals(lastFiles)) {
      List<FileSchema> own = schemas.apply(nonEmpty);
      Map<ScanKey, List<DataFile>> kinds = new LinkedHashMap<>();
      for (int i = 0; i < nonEmpty.size(); i++) {
        ScanKey kind = new ScanKey(own.get(i), folders.branchOf(nonEmpty.get(i)));
        kinds.computeIfAbsent(kind, first -> new ArrayList<>()).add(nonEmpty.get(i));
      }
      lastScans =
          kinds.entrySet().stream().map(kind -> scan(kind.getKey(), kind.getValue())).toList();
      lastFiles = nonEmpty;
    }
    return lastScans;
  }

  private Scan scan(ScanKey kind, List<DataFile> alike) {
    Dataset<Row> stored =
        folders.load(reader(), kind.schema().stored(), kind.branch(), paths(alike));
    if (stored.inputFiles().length != alike.size()) {
      throw refusal(
          "Spark passes over some of its files, such as those whose names start with _ or a dot.",
          "rename them, or leave them out of its path.");
    }
    String first = alike.get(0).path().toString().replaceFirst("^file:", "");
    return new Scan(
        alike.size() == 1 ? first : first + " (or one of " + (alike.size() - 1) + " like it)",
        decoded(stored, kind.schema()));
  }

  private boolean isOptional(String column) {
    return merges() || optional.contains(column);
  }

  /** The values that the writer meant, with the folder columns. */
  private Dataset<Row> decoded(Dataset<Row> stored, FileSchema own) {
    return stored.select(
        Arrays.stream(folders.addedTo(own.stored()).fieldNames())
            .map(
                name ->
                    folders.has(name)
                        ? col(Sql.name(name)).as(name)
                        : expr(own.valueSql().get(own.stored().fieldIndex(name))).as(name))
            .toArray(Column[]::new));
  }

  private Dataset<Row> noRows(FileSchema own) {
    return decoded(
        spark.createDataFrame(List.<Row>of(), folders.addedTo(own.stored()).asNullable()), own);
  }

  /** The columns of the first file, as in Spark. */
  private StructType inferred(List<DataFile> nonEmpty) {
    String fix = "list the columns wanted in sources." + spec.name() + ".schema.";
    if (nonEmpty.isEmpty()) {
      throw refusal("it has no files to take its columns from.", fix);
    }
    List<FileSchema> own =
        schemas.apply(merges() ? nonEmpty : nonEmpty.subList(0, 1)).stream().distinct().toList();
    List<String> unreadable = own.stream().flatMap(one -> one.unreadable().stream()).toList();
    if (!unreadable.isEmpty()) {
      throw refusal("Spark cannot read the type of " + String.join(", ", unreadable) + ".", fix);
    }
    return own.stream()
        .map(this::noRows)
        .reduce((one, other) -> one.unionByName(other, true))
        .orElseThrow()
        .schema();
  }

  /**
   * A column that fits neither the first file nor the last is taken for a mistake in the schema.
   */
  private void requireColumns(List<StructType> firstAndLast) {
    for (String name : optional) {
      if (SafeCast.field(schema, name)
          .or(() -> SafeCast.field(schema, name.split("\\.", 2)[0]))
          .isEmpty()) {
        throw refusal(
            "options.optionalColumns names " + name + ", which is none of its columns.",
            "correct it, or add the column to sources." + spec.name() + ".schema.");
      }
    }
    for (StructField wanted : schema.fields()) {
      if (!firstAndLast.isEmpty()
          && !isOptional(wanted.name())
          && firstAndLast.stream().noneMatch(given -> fits(given, wanted))) {
        throw BackfillException.refused(
            "Cannot read %s %s from the source %s."
                .formatted(wanted.name(), wanted.dataType().sql(), spec.name()),
            "the columns of %s are %s."
                .formatted(nonEmpty(files).get(0).path(), firstAndLast.get(0).toDDL()),
            "correct sources.%s.schema or, if files may lack the column, list it in options.optionalColumns."
                .formatted(spec.name()));
      }
    }
  }

  private static boolean fits(StructType given, StructField wanted) {
    return SafeCast.field(given, wanted.name())
        .filter(
            field ->
                FileCast.isPossible(field.dataType(), wanted.dataType())
                    || field.dataType().typeName().equals(wanted.dataType().typeName()))
        .isPresent();
  }

  private Function<List<DataFile>, List<FileSchema>> schemasOf(
      List<DataFile> nonEmpty, ZoneId zone) {
    if (spec.format().equals("parquet") || spec.format().equals("orc")) {
      return new FileSchemas(spark, spec, zone)::of;
    }
    FileSchema common =
        FileSchema.asStored(
            reader().option("recursiveFileLookup", true).load(paths(nonEmpty)).schema());
    return some -> Collections.nCopies(some.size(), common);
  }

  private DataFrameReader reader() {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(spec.options());
    OWN_OPTIONS.forEach(options::remove);
    return spark.read().format(spec.format()).options(options);
  }

  private boolean merges() {
    return Boolean.parseBoolean(spec.options().get("mergeSchema"));
  }

  private BackfillException refusal(String cause, String fix) {
    return BackfillException.refused("Cannot read the source " + spec.name() + ".", cause, fix);
  }

  private static List<DataFile> nonEmpty(List<DataFile> files) {
    return files.stream().filter(file -> file.size() > 0).toList();
  }

  private static String[] paths(List<DataFile> files) {
    return files.stream()
        .map(file -> FileAccess.literal(file.path().toString()))
        .toArray(String[]::new);
  }
}
