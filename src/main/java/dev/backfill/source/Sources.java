package dev.backfill.source;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.SafeCast;
import dev.backfill.rows.TimeColumns;
import dev.backfill.source.file.FileSources;
import dev.backfill.source.text.SparkValues;
import dev.backfill.table.Snapshot;
import dev.backfill.table.TableFormat;
import dev.backfill.time.TimeColumn;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Opens each source once, which pins it for the rest of the command. */
public final class Sources {
  private final SparkSession spark;
  private final FileAccess storage;
  private final TableFormat format;
  private final ZoneId zone;
  private final Map<String, Input> opened = new ConcurrentHashMap<>();

  public Sources(SparkSession spark, FileAccess storage, TableFormat format, ZoneId zone) {
    this.spark = spark;
    this.format = format;
    this.storage = storage;
    this.zone = zone;
  }

  public Input open(SourceSpec spec) {
    return open(spec, this::pin);
  }

  /** The source's columns with no rows. With a {@code schema}, the source is not touched. */
  public Input declared(SourceSpec spec) {
    return open(
        spec,
        unopened -> {
          String ddl = spec.schema();
          Dataset<Row> none =
              spark.createDataFrame(
                  List.<Row>of(),
                  ddl == null ? pin(spec).schema() : SparkValues.asRead(StructType.fromDDL(ddl)));
          return new PlainInput(none, timeOf(none.schema(), spec, zone), "no rows");
        });
  }

  private Input open(SourceSpec spec, Function<SourceSpec, Input> opener) {
    try {
      return opened.computeIfAbsent(spec.name(), name -> opener.apply(spec));
    } catch (Exception e) {
      throw Errors.find(e, BackfillException.class)
          .orElseGet(
              () ->
                  BackfillException.refused(
                      "Cannot read the source " + spec.name() + ".",
                      Errors.describe(e),
                      "check sources."
                          + spec.name()
                          + " in the pipeline file, and your access to it.",
                      e));
    }
  }

  private Input pin(SourceSpec spec) {
    if (spec.format().equals("jdbc")) {
      return new JdbcInput(spark, spec, zone);
    }
    String table = spec.location().table();
    String path = spec.location().path();
    if (table != null) {
      boolean isLeftToSpark =
          !spec.options().isEmpty() && format.leavesOptionsToSpark(spec.location());
      return (isLeftToSpark ? Optional.<Snapshot>empty() : format.snapshot(spec.location()))
          .map(snapshot -> table(spec, snapshot))
          .orElseGet(() -> plain(spec, spark.read().options(spec.options()).table(table)));
    }
    if (path == null) {
      return plain(spec, spark.read().format(spec.format()).options(spec.options()).load());
    }
    return spec.format().equals("delta")
        ? delta(spec, path)
        : new FileSources(spark, storage, zone).open(spec, path);
  }

  private Input delta(SourceSpec spec, String path) {
    Optional<Snapshot> snapshot = format.snapshot(spec.location());
    if (snapshot.isEmpty() && storage.list(path + "/_delta_log").isEmpty()) {
      throw BackfillException.refused(
          "Cannot read the source " + spec.name() + ".",
          "there is no Delta table at " + path + ".",
          "correct its path or, for other files, set format to parquet, csv or json.");
    }
    return snapshot
        .map(pinned -> table(spec, pinned))
        .orElseGet(
            () -> plain(spec, spark.read().format("delta").options(spec.options()).load(path)));
  }

  private Input table(SourceSpec spec, Snapshot snapshot) {
    if (!spec.options().isEmpty()) {
      throw BackfillException.refused(
          "Cannot use sources." + spec.name() + ".options.",
          "a Delta or Iceberg source is read at its newest version, and takes no reader options.",
          "remove them; file system settings belong in Spark's configuration.");
    }
    return new TableInput(
        snapshot,
        rows -> wantedColumns(rows, spec),
        timeOf(wantedColumns(snapshot.rows(), spec).schema(), spec, zone));
  }

  private Input plain(SourceSpec spec, Dataset<Row> all) {
    if (spec.location().writerZone() != null) {
      throw BackfillException.refused(
          "Cannot use sources." + spec.name() + ".writer-time-zone.",
          spec.location() + " is no Delta table.",
          "remove the key or, for a view, name the table behind it.");
    }
    // Hive's readers take these from the context, where no session can turn them off.
    for (String lenient :
        List.of("spark.files.ignoreCorruptFiles", "spark.files.ignoreMissingFiles")) {
      if (spark.sparkContext().getConf().getBoolean(lenient, false)) {
        throw BackfillException.refused(
            "Cannot read the source " + spec.name() + ".",
            "the cluster sets " + lenient + ", which would drop rows in silence.",
            "submit the job with --conf " + lenient + "=false.");
      }
    }
    Dataset<Row> rows = wantedColumns(all, spec);
    return new PlainInput(rows, timeOf(rows.schema(), spec, zone), "as it was during the run");
  }

  /** The columns that {@code schema} asks for, in its types. */
  public static Dataset<Row> wantedColumns(Dataset<Row> rows, SourceSpec spec) {
    String ddl = spec.schema();
    if (ddl == null) {
      return rows;
    }
    return rows.select(
        Arrays.stream(StructType.fromDDL(ddl).fields())
            .map(
                wanted ->
                    SafeCast.field(rows.schema(), wanted.name())
                        .filter(given -> SafeCast.isPossible(given.dataType(), wanted.dataType()))
                        .map(given -> SafeCast.of(given, wanted, spec.name()))
                        .orElseThrow(
                            () ->
                                BackfillException.refused(
                                    "Cannot read %s %s from the source %s."
                                        .formatted(
                                            wanted.name(), wanted.dataType().sql(), spec.name()),
                                    "its columns are " + rows.schema().toDDL() + ".",
                                    "correct sources." + spec.name() + ".schema.")))
            .toArray(Column[]::new));
  }

  public static @Nullable TimeColumn timeOf(StructType schema, SourceSpec spec, ZoneId zone) {
    return spec.timeColumns().isEmpty()
        ? null
        : TimeColumns.in(
            schema,
            spec.timeColumns(),
            spec.timeFormat(),
            zone,
            "sources." + spec.name(),
            "time-format");
  }
}
