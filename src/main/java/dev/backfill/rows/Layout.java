package dev.backfill.rows;

import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** How a table's rows fall into partitions. */
public record Layout(String table, StructType schema, TimeColumn time, Grain grain) {
  /** Names a row's partition, in seconds since 1970, while rows of many are together. */
  public static final String PARTITION = "_backfill_partition";

  public Column partitionOfRow() {
    return expr(time.unitSql(grain));
  }

  public Partition partitionAt(long epochSecond) {
    return Partition.containing(Instant.ofEpochSecond(epochSecond), grain, time.zone());
  }

  public Dataset<Row> cut(Dataset<Row> rows, Collection<Partition> partitions) {
    return rows.where(time.withinSql(Windows.covering(partitions)));
  }

  /** The rows of other partitions, and of none. */
  public Dataset<Row> outside(Dataset<Row> rows, Collection<Partition> partitions) {
    return rows.where("NOT coalesce(" + time.withinSql(Windows.covering(partitions)) + ", false)");
  }

  public Column carriesStart() {
    return expr(
        time.nameSql() + " <=> " + time.valueSql("timestamp_seconds(" + time.unitSql(grain) + ")"));
  }

  /** The rows in this layout's columns, matched by name. A column that they lack is NULL. */
  public Dataset<Row> conform(Dataset<Row> rows) {
    return rows.select(
        Arrays.stream(schema.fields())
            .map(
                wanted ->
                    SafeCast.field(rows.schema(), wanted.name())
                        .map(
                            given ->
                                isFormatted(given, wanted)
                                    ? SafeCast.formatted(given, wanted, time, table)
                                    : SafeCast.of(given, wanted, table))
                        .orElseGet(() -> lit(null).cast(wanted.dataType()).as(wanted.name())))
            .toArray(Column[]::new));
  }

  public boolean accepts(StructField given, StructField wanted) {
    return isFormatted(given, wanted) || SafeCast.isPossible(given.dataType(), wanted.dataType());
  }

  private boolean isFormatted(StructField given, StructField wanted) {
    return time.format() != null
        && time.columns().contains(wanted.name())
        && SafeCast.isTemporal(given.dataType());
  }
}
