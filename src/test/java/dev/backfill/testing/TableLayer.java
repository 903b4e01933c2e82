package dev.backfill.testing;

import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.config.TableSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.Summaries;
import dev.backfill.source.BatchInput;
import dev.backfill.source.Input;
import dev.backfill.source.Sources;
import dev.backfill.spark.PinnedSession;
import dev.backfill.table.Replacement;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Windows;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** Sources and tables as a pipeline in some zone opens them, without the cost of a backfill. */
public final class TableLayer {
  private static final Map<ZoneId, SparkSession> SESSIONS = new ConcurrentHashMap<>();

  private final Pipeline pipeline;
  private final SparkSession spark;
  private final FileAccess files;

  /** {@code settings} are the inside of the pipeline file's {@code backfill} block. */
  public TableLayer(Path folder, String zone, String settings) {
    this(
        SESSIONS.computeIfAbsent(
            ZoneId.of(zone), id -> PinnedSession.from(SharedSpark.session(), id)),
        folder,
        settings);
  }

  public TableLayer(SparkSession pinned, Path folder, String settings) {
    String text =
        "backfill { state = state, time-zone = \"%s\"\ntables.t { path = t, partition-column = day, sql = \"SELECT 1\" }\n%s\n}"
            .formatted(PinnedSession.zoneOf(pinned), settings);
    this.pipeline =
        PipelineLoader.load(
            folder.resolve("pipeline.conf").toString(), file -> text, List.of(), Map.of());
    this.spark = pinned;
    this.files = new FileAccess(spark.sessionState().newHadoopConf());
  }

  /**
   * Another job's session, whose TIMESTAMP partition values carry no offset unless {@code modern}.
   */
  public static SparkSession writerIn(String zone, boolean modern) {
    SparkSession writer = SharedSpark.session().newSession();
    writer.conf().set("spark.sql.session.timeZone", zone);
    writer.conf().set("spark.databricks.delta.write.utcTimestampPartitionValues", modern);
    return writer;
  }

  public SparkSession spark() {
    return spark;
  }

  /** The source {@code s}. */
  public Input source() {
    return new Sources(spark, files, new DeltaFormat(spark, files), pipeline.zone())
        .open(pipeline.sources().get("s"));
  }

  /** The table {@code t}. */
  public StoredTable table() {
    return new DeltaFormat(spark, files).table(spec().location());
  }

  public TableSpec spec() {
    return pipeline.tables().get("t");
  }

  public List<Partition> days(String... ids) {
    return Stream.of(ids)
        .map(id -> Partition.fromId(id, Grain.DAY, pipeline.zone()).orElseThrow())
        .toList();
  }

  /** What a query for the partitions sees of the source. */
  public Dataset<Row> read(List<Partition> partitions) {
    Windows windows = Windows.covering(partitions);
    return new BatchInput(source(), windows, false).cut(windows);
  }

  /** The shape in which the table takes these rows, by a rebuild if need be. */
  public TableShape shapeFor(Dataset<Row> rows) {
    StructType stored = table().latest().map(snapshot -> snapshot.rows().schema()).orElse(null);
    return TableShape.of(spec(), pipeline.zone(), rows.schema(), stored, true);
  }

  public StoredRows stored(TableShape shape, List<Partition> partitions) {
    return StoredRows.read(table(), spec(), shape.layout(), partitions);
  }

  public void replace(List<Partition> partitions, String query) {
    Dataset<Row> rows = spark.sql(query);
    TableShape shape = shapeFor(rows);
    replace(stored(shape, partitions), shape, partitions, rows);
  }

  public void replace(
      StoredRows seen, TableShape shape, List<Partition> partitions, Dataset<Row> rows) {
    Dataset<Row> fitted = shape.layout().conform(rows);
    table()
        .replace(
            seen,
            new Replacement(shape, fitted, partitions, Summaries.of(fitted, shape.layout())),
            "test " + UUID.randomUUID());
  }
}
