package dev.backfill.testing;

import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.io.FileAccess;
import dev.backfill.rows.Summaries;
import dev.backfill.spark.Background;
import dev.backfill.spark.PinnedSession;
import dev.backfill.table.Replacement;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.table.TableShape;
import dev.backfill.table.delta.DeltaFormat;
import dev.backfill.table.iceberg.IcebergFormat;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * Replaces a day of {@code revenue}, and lets another job commit while our files are being written.
 */
public final class Race {
  private static final AtomicReference<Runnable> RIVAL = new AtomicReference<>();

  private final Warehouse warehouse;

  public Race(Warehouse warehouse) {
    this.warehouse = warehouse;
  }

  /**
   * Returns the snapshot that the commit vouches for. One at a time: a race needs both of Spark's
   * cores.
   */
  public String replace(String day, long total, String... rivalsStatements) {
    synchronized (RIVAL) {
      return run(day, total, List.of(rivalsStatements));
    }
  }

  private String run(String day, long total, List<String> rivalsStatements) {
    Pipeline pipeline = warehouse.engine().service().pipeline();
    TableSpec spec = pipeline.tables().get("revenue");
    SparkSession base = SharedSpark.session();
    SparkSession spark = PinnedSession.from(base, pipeline.zone());
    IcebergFormat iceberg = new IcebergFormat(spark, base, pipeline);
    StoredTable table =
        (iceberg.covers(spec.location())
                ? iceberg
                : new DeltaFormat(spark, new FileAccess(spark.sessionState().newHadoopConf())))
            .table(spec.location());
    UDF0<Long> slowly =
        () -> {
          Optional.ofNullable(RIVAL.getAndSet(null)).ifPresent(Runnable::run);
          return total;
        };
    Dataset<Row> rows =
        spark
            .range(0, 1, 1, 1)
            .select(
                lit(LocalDate.parse(day)).as("day"),
                functions.udf(slowly, DataTypes.LongType).apply().as("total"));
    TableShape shape = TableShape.of(spec, pipeline.zone(), rows.schema(), null, false);
    List<Partition> partitions =
        List.of(
            Partition.containing(
                LocalDate.parse(day).atStartOfDay(pipeline.zone()).toInstant(),
                Grain.DAY,
                pipeline.zone()));
    Replacement replacement =
        new Replacement(shape, rows, partitions, Summaries.of(rows, shape.layout()));
    StoredRows seen = StoredRows.read(table, spec, shape.layout(), partitions);

    // A task cannot start a Spark job itself, but a thread of the driver can.
    ExecutorService driver = Background.pool(1);
    Background.await(CompletableFuture.runAsync(() -> {}, driver));
    RIVAL.set(
        () ->
            Background.await(
                CompletableFuture.runAsync(
                    () -> rivalsStatements.forEach(warehouse::query), driver)));
    try {
      return table.replace(seen, replacement, "ours " + day);
    } finally {
      driver.shutdown();
      assertThat(RIVAL.getAndSet(null)).as("the rival has run").isNull();
    }
  }
}
