package dev.backfill.table.delta;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.spark.PinnedSession;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The sessions in which one table is read and written. Delta takes the session's zone for partition
 * values, generated columns, constraints and statistics, so that zone must be the table's own, and
 * not the pipeline's.
 */
final class ZonedSessions {
  private final SparkSession pipeline;
  private final @Nullable ZoneId declared;
  private final Map<ZoneId, SparkSession> byZone = new ConcurrentHashMap<>();

  /** {@code declared} is the table's {@code writer-time-zone}. */
  ZonedSessions(SparkSession pipeline, @Nullable ZoneId declared) {
    this.pipeline = pipeline;
    this.declared = declared;
    byZone.put(PinnedSession.zoneOf(pipeline).normalized(), pipeline);
  }

  SparkSession ofPipeline() {
    return pipeline;
  }

  /** In the declared zone, or else in UTC. */
  SparkSession ofWriters() {
    return in(requireNonNullElse(declared, ZoneOffset.UTC));
  }

  /** Whether {@link #ofWriters} is another session than the pipeline's. */
  boolean differ() {
    return !requireNonNullElse(declared, ZoneOffset.UTC)
        .normalized()
        .equals(PinnedSession.zoneOf(pipeline).normalized());
  }

  /** Whether the table's writers may be in the pipeline's zone just as well as in UTC. */
  boolean isInDoubt() {
    return declared == null && differ();
  }

  /** One whose statements commit with the token. */
  SparkSession tagged(String token) {
    SparkSession own = PinnedSession.from(pipeline, ZoneOffset.UTC);
    own.conf().set(DeltaTarget.SESSION_TAG, token);
    return own;
  }

  SparkSession in(ZoneId zone) {
    return byZone.computeIfAbsent(zone.normalized(), key -> PinnedSession.from(pipeline, key));
  }

  /**
   * The rows as a dataset of another session, in columns that differ at most in their metadata.
   * Their expressions keep the zone in which they were analysed; a Delta scan among them does not.
   */
  static Dataset<Row> moved(Dataset<Row> rows, SparkSession to, StructType columns) {
    return to.createDataFrame(List.<Row>of(), columns).union(rows);
  }
}
