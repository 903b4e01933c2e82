package dev.backfill.rows;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.api.BackfillException;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows fall into partitions.
 *
 * @param time absent for a whole table
 * @param scope for a snapshot, the condition on the rows that count as its one partition
 */
public record Layout(
    String table,
    StructType schema,
    @Nullable TimeColumn time,
    Grain grain,
    ZoneId zone,
    @Nullable String scope) {
  /** Names a row's partition, in seconds since 1970, while rows of many are together. */
  public static final String PARTITION = "_backfill_partition";

  public Layout(
      String table, StructType schema, @Nullable TimeColumn time, Grain grain, ZoneId zone) {
    this(table, schema, time, grain, zone, null);
  }

  public Layout within(@Nullable String condition) {
    return new Layout(table, schema, time, grain, zone, condition);
  }

  public Column partitionOfRow() {
    return time == null ? lit(Window.DAWN.getEpochSecond()) : expr(time.unitSql(grain));
  }

  /**
   * The column of that name, which {@code key} of the pipeline file names; refuses if there is
   * none.
   */
  public StructField requireField(String column, String key) {
    return SafeCast.field(schema, column)
        .orElseThrow(
            () ->
                BackfillException.refused(
                    "Cannot use " + key + ".",
                    "the table has no column " + column + ".",
                    "name one of: " + String.join(", ", schema.fieldNames()) + "."));
  }

  public Partition partitionAt(long epochSecond) {
    return Partition.containing(Instant.ofEpochSecond(epochSecond), grain, zone);
  }

  public Dataset<Row> cut(Dataset<Row> rows, Collection<Partition> partitions) {
    return rows.where(withinSql(Windows.covering(partitions)));
  }

  /** True for exactly the rows of the partitions that these windows are made of. */
  public String withinSql(Windows windows) {
    return time == null
        ? (windows.isEmpty() ? "false" : requireNonNullElse(scope, "true"))
        : time.withinSql(windows);
  }

  /** The partition column, or none. */
  public List<String> timeColumns() {
    return time == null ? List.of() : time.columns();
  }

  /** The rows with others in the place of those in some windows. */
  public Dataset<Row> overlay(Dataset<Row> rows, Windows windows, Dataset<Row> others) {
    String covered = withinSql(windows);
    return rows.where("NOT coalesce(" + covered + ", false)").union(others.where(covered));
  }

  /** The rows of other partitions, and of none. */
  public Dataset<Row> outside(Dataset<Row> rows, Collection<Partition> partitions) {
    return rows.where("NOT coalesce(" + withinSql(Windows.covering(partitions)) + ", false)");
  }

  /** Whether a row's partition column holds exactly its partition's start. */
  public Column carriesStart() {
    return time == null
        ? lit(true)
        : expr(
            time.nameSql()
                + " <=> "
                + time.valueSql("timestamp_seconds(" + time.unitSql(grain) + ")"));
  }

  /**
   * The rows in this layout's columns, matched by name, and then {@code others}. A column that they
   * lack is NULL.
   */
  public Dataset<Row> conform(Dataset<Row> rows, Column... others) {
    Stream<Column> own =
        Arrays.stream(schema.fields())
            .map(
                wanted ->
                    SafeCast.field(rows.schema(), wanted.name())
                        .map(
                            given ->
                                isFormatted(given, wanted)
                                    ? SafeCast.formatted(given, wanted, requireNonNull(time), table)
                                    : SafeCast.of(given, wanted, table))
                        .orElseGet(() -> lit(null).cast(wanted.dataType()).as(wanted.name())));
    return rows.select(Stream.concat(own, Stream.of(others)).toArray(Column[]::new));
  }

  /** Whether it has each of some older columns, in the same type. */
  public boolean keeps(StructType older) {
    return Arrays.stream(older.fields())
        .allMatch(
            field ->
                SafeCast.field(schema, field.name())
                    .filter(kept -> SafeCast.isSame(kept.dataType(), field.dataType()))
                    .isPresent());
  }

  public boolean accepts(StructField given, StructField wanted) {
    return isFormatted(given, wanted) || SafeCast.isPossible(given.dataType(), wanted.dataType());
  }

  private boolean isFormatted(StructField given, StructField wanted) {
    return time != null
        && time.format() != null
        && time.columns().contains(wanted.name())
        && SafeCast.isTemporal(given.dataType());
  }
}
