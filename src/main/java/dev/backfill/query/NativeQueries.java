package dev.backfill.query;

import dev.backfill.query.catalyst.Catalyst;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.spark.PinnedSession;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs queries with Apache DataFusion Comet, for a table whose inputs it reads exactly as Spark
 * does.
 */
public record NativeQueries(SparkSession session) {
  /** From here on, all calendars and time zone rules of Spark agree. */
  public static final Instant MODERN = Instant.parse("1900-01-02T00:00:00Z");

  private static final Logger LOG = LoggerFactory.getLogger(NativeQueries.class);

  /** It misreads some nested values, and times before 1900 in files of Spark 2's calendar. */
  private static final Pattern READ_EXACTLY =
      Pattern.compile("boolean|byte|short|integer|long|float|double|decimal.*|string|binary");

  /**
   * Empty without Comet, or where it might give other rows.
   *
   * @param columns of each input, except a time that must lie in a window after {@link #MODERN}
   */
  public static Optional<NativeQueries> of(
      SparkSession pinned, Analysis analysis, Supplier<Map<String, List<StructField>>> columns) {
    return PinnedSession.withComet(pinned)
        .filter(
            comet ->
                analysis.unstable().isEmpty()
                    && columns.get().entrySet().stream()
                        .allMatch(
                            input ->
                                readsExactly(
                                    analysis.uses().get(input.getKey()), input.getValue())))
        .map(NativeQueries::new);
  }

  private static boolean readsExactly(@Nullable InputUse use, List<StructField> columns) {
    return use != null
        && columns.stream()
            .filter(field -> use.columns().contains(field.name().toLowerCase(Locale.ROOT)))
            .allMatch(field -> READ_EXACTLY.matcher(field.dataType().typeName()).matches());
  }

  /**
   * Hands the rows to {@code action} as a frame of Comet's session. If that fails, Spark alone
   * decides whether the query does.
   */
  public <T> T run(Dataset<Row> rows, Function<Dataset<Row>, T> action) {
    try {
      return session.withActive(
          () -> action.apply(Catalyst.frame(session, CatalystNode.analysed(rows))));
    } catch (Exception | LinkageError e) {
      LOG.info("Comet failed, so Spark runs the query", e);
      return action.apply(rows);
    }
  }
}
