package dev.backfill.table.delta;

import static org.apache.spark.sql.functions.col;

import dev.backfill.api.BackfillException;
import dev.backfill.rows.SafeCast;
import dev.backfill.spark.PinnedSession;
import dev.backfill.time.Sql;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Chooses the zone of a commit's session: the table's {@code writer-time-zone}, or else UTC. But
 * Delta does not record the zone in which a rule such as {@code CAST(ts AS DATE)} is meant, so
 * where none is declared, the rows may show that it is the pipeline's.
 */
final class WritingZone {
  private static final int STORED_ROWS_TO_SAMPLE = 1_000_000;

  /** Before this, some zones were offset from UTC by a part of a minute. */
  private static final Instant WHOLE_MINUTE_OFFSETS = Instant.parse("1972-02-01T00:00:00Z");

  private WritingZone() {}

  /**
   * The rules and the partitioning are those that the table will have once it holds the new rows.
   */
  static SparkSession sessionFor(
      DeltaSnapshot snapshot,
      Dataset<Row> newRows,
      Supplier<TableDefinition> rules,
      List<String> partitioning) {
    ZonedSessions sessions = snapshot.sessions();
    SparkSession session =
        sessions.isInDoubt() ? shownByRows(snapshot, newRows, rules.get()) : sessions.ofWriters();
    if (!PinnedSession.zoneOf(session).getRules().isFixedOffset()) {
      partitioning.stream()
          .filter(
              column ->
                  SafeCast.field(newRows.schema(), column)
                      .filter(field -> field.dataType().equals(DataTypes.TimestampType))
                      .isPresent())
          .forEach(column -> requireNoRepeatedTime(snapshot, newRows, column, session));
    }
    return fitFor(newRows, session);
  }

  /** Delta passes a partition value through its local time, and so would move it by an hour. */
  private static void requireNoRepeatedTime(
      DeltaSnapshot snapshot, Dataset<Row> rows, String column, SparkSession session) {
    String name = Sql.name(column);
    if (!ZonedSessions.moved(rows, session, rows.schema())
        .where("CAST(CAST(%s AS STRING) AS TIMESTAMP) != %s".formatted(name, name))
        .isEmpty()) {
      throw BackfillException.refused(
          "Cannot write the table " + snapshot.route() + ".",
          "a value of its partition column %s lies in the hour that clocks repeat in %s, where Delta would store the earlier one."
              .formatted(column, nameOf(session)),
          "exclude that partition, or rewrite the table in UTC and set its writer-time-zone to that.");
    }
  }

  /** A session in the zone of {@code zoned} that leaves only statistics that others can read. */
  static SparkSession fitFor(Dataset<Row> newRows, SparkSession zoned) {
    if (!holdsOddOffsets(newRows, PinnedSession.zoneOf(zoned))) {
      return zoned;
    }
    // Statistics would show an offset such as +00:53:28.
    SparkSession withoutStatistics = PinnedSession.from(zoned, PinnedSession.zoneOf(zoned));
    withoutStatistics.conf().set("spark.databricks.delta.stats.collect", "false");
    return withoutStatistics;
  }

  private static SparkSession shownByRows(
      DeltaSnapshot snapshot, Dataset<Row> newRows, TableDefinition rules) {
    ZonedSessions sessions = snapshot.sessions();
    Optional<SparkSession> ofNew = onlyFit(sessions, newRows, rules);
    Optional<SparkSession> ofStored =
        onlyFit(sessions, snapshot.rows().limit(STORED_ROWS_TO_SAMPLE), snapshot.definition());
    if (ofNew.isPresent() && ofStored.isPresent() && !ofNew.equals(ofStored)) {
      String stored = nameOf(ofStored.get());
      String given = nameOf(ofNew.get());
      throw BackfillException.refused(
          "Cannot write the table " + snapshot.route() + ".",
          "its rows meet %s in %s, and the new rows only in %s. With both, readers would miss rows."
              .formatted(rules.rulesSql().replace("\n", ""), stored, given),
          "compute those values in %s or, if its writers now work in %s, set the table's writer-time-zone to that."
              .formatted(stored, given));
    }
    return ofStored.or(() -> ofNew).orElseGet(sessions::ofWriters);
  }

  /** Of UTC and the pipeline's zone, the one in which the rows meet the rules, if just one does. */
  private static Optional<SparkSession> onlyFit(
      ZonedSessions sessions, Dataset<Row> rows, TableDefinition rules) {
    String broken = "NOT coalesce(" + rules.rulesSql() + ", false)";
    List<SparkSession> both = List.of(sessions.ofWriters(), sessions.ofPipeline());
    List<Dataset<Row>> plans =
        both.stream()
            .map(session -> session.createDataFrame(List.<Row>of(), rows.schema()).where(broken))
            .toList();
    if (plans.get(0).sameSemantics(plans.get(1))) {
      return Optional.empty();
    }
    List<SparkSession> fitting =
        both.stream()
            .filter(
                session ->
                    session.withActive(
                        () ->
                            ZonedSessions.moved(rows, session, rows.schema())
                                .where(broken)
                                .isEmpty()))
            .toList();
    return fitting.size() == 1 ? Optional.of(fitting.get(0)) : Optional.empty();
  }

  private static boolean holdsOddOffsets(Dataset<Row> rows, ZoneId zone) {
    return !zone.getRules().isFixedOffset()
        && timestamps("", rows.schema())
            .map(name -> col(name).lt(WHOLE_MINUTE_OFFSETS))
            .reduce(Column::or)
            .filter(isOld -> !rows.where(isOld).isEmpty())
            .isPresent();
  }

  private static Stream<String> timestamps(String parent, StructType schema) {
    return Arrays.stream(schema.fields())
        .flatMap(
            field -> {
              String name = parent + Sql.name(field.name());
              return field.dataType() instanceof StructType nested
                  ? timestamps(name + ".", nested)
                  : Stream.of(name).filter(any -> field.dataType().equals(DataTypes.TimestampType));
            });
  }

  private static String nameOf(SparkSession session) {
    ZoneId zone = PinnedSession.zoneOf(session);
    return zone.equals(ZoneOffset.UTC) ? "UTC" : zone.getId();
  }
}
