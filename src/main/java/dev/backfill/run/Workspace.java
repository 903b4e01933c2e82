package dev.backfill.run;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.io.Errors;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.session.PinnedSession;
import dev.backfill.state.ProgressTable;
import dev.backfill.state.StateFolders;
import dev.backfill.time.Dates;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * What one command works with.
 *
 * @param now decides which partitions are closed; {@code --as-of} may have set it
 */
record Workspace(
    SparkSession spark,
    FileAccess storage,
    Pipeline pipeline,
    StateFolders store,
    ProgressTable progress,
    Surroundings surroundings,
    Instant now) {
  static Workspace open(SparkSession base, Pipeline pipeline, Surroundings surroundings) {
    String asOf = surroundings.asOf();
    Instant now =
        asOf == null
            ? surroundings.clock().instant()
            : Dates.parse(asOf, pipeline.zone(), "--as-of").start();
    SparkSession spark = PinnedSession.from(base, pipeline.zone());
    FileAccess storage = new FileAccess(spark.sessionState().newHadoopConf());
    return new Workspace(
        spark,
        storage,
        pipeline,
        new StateFolders(spark, storage, pipeline.state()),
        new ProgressTable(
            PinnedSession.forBookkeeping(base, pipeline.zone()), storage, pipeline.state()),
        surroundings,
        now);
  }

  Ledger ledger() {
    return progress.ledger();
  }

  Listener listener() {
    return surroundings.listener();
  }

  ZoneId zone() {
    return pipeline.zone();
  }

  /** The real time, for the record. */
  Instant time() {
    return surroundings.clock().instant();
  }

  /**
   * The earlier of the two clocks: {@code --as-of} in the future must not pass an open partition
   * off as complete.
   */
  Instant dataTime() {
    return Collections.min(List.of(now, time()));
  }

  Header header(String id) {
    Ledger ledger = ledger();
    return ledger
        .header(id.strip().toLowerCase(Locale.ROOT))
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot find the backfill '" + id + "'.",
                    "the progress table under " + pipeline.state() + " has no such id.",
                    "run status to list the backfills."));
  }

  /** An error in words that are safe to store and show. */
  String describe(Throwable error) {
    return pipeline.redact(Errors.describe(error));
  }

  Dataset<Row> noRows(StructType schema) {
    return spark.createDataFrame(List.<Row>of(), schema);
  }

  void label(String table, Collection<Partition> partitions) {
    spark.sparkContext().setJobDescription("backfill " + table + " " + Partition.fold(partitions));
  }
}
