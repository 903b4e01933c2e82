package dev.backfill.query;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.udf;

import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Pairs input rows with the partitions whose windows hold them. A label is a partition's position
 * in its batch.
 */
public record Labels(List<Partition> partitions) {
  /** Holds a row's label. */
  public static final String COLUMN = "_backfill_label";

  /** The alias by which a labelled input is found in a plan. */
  public static final String ALIAS = "backfill labelled input";

  /** The same for a snapshot. */
  public static final String VERSIONS = "backfill versions";

  private static final String STRETCH = "_backfill_stretch";
  private static final String ROWS_STRETCH = "_backfill_rows_stretch";

  /** The rows, once for each label. The label is hidden, so that {@code *} does not select it. */
  public Dataset<Row> pair(
      Dataset<Row> rows, TimeColumn time, Function<Partition, Window> windowOf) {
    List<Window> windows = partitions.stream().map(windowOf).toList();
    // Between two neighbouring bounds lies a stretch whose rows all have the same labels.
    long[] bounds =
        windows.stream()
            .flatMap(window -> Stream.of(window.start(), window.end()))
            .mapToLong(time::positionOf)
            .distinct()
            .sorted()
            .toArray();
    List<Row> pairs = new ArrayList<>();
    long[] lastLabels = LongStream.range(0, bounds.length).map(stretch -> Lookup.NONE).toArray();
    boolean overlap = false;
    for (int label = 0; label < windows.size(); label++) {
      int from = Arrays.binarySearch(bounds, time.positionOf(windows.get(label).start()));
      int to = Arrays.binarySearch(bounds, time.positionOf(windows.get(label).end()));
      for (int stretch = from; stretch < to; stretch++) {
        overlap |= lastLabels[stretch] != Lookup.NONE;
        lastLabels[stretch] = label;
        pairs.add(RowFactory.create((long) stretch, (long) label));
      }
    }
    if (!overlap) {
      return hidingLabel(rows.select(col("*"), lookUp(time, bounds, lastLabels).as(COLUMN)), rows);
    }
    // Not by explode: Spark would take the result for as small as the input, and broadcast it.
    Dataset<Row> table =
        rows.sparkSession()
            .createDataFrame(
                pairs,
                new StructType()
                    .add(STRETCH, DataTypes.LongType, false)
                    .add(COLUMN, DataTypes.LongType, false));
    Column stretch = lookUp(time, bounds, LongStream.range(0, bounds.length).toArray());
    return hidingLabel(
        rows.select(col("*"), stretch.as(ROWS_STRETCH))
            .join(broadcast(table), col(ROWS_STRETCH).equalTo(col(STRETCH))),
        rows);
  }

  /** The rows in the form that {@link #pair} gives, all with the first label. */
  public static Dataset<Row> withFirstLabel(Dataset<Row> rows) {
    return hidingLabel(rows.select(col("*"), lit(0L).as(COLUMN)), rows);
  }

  /**
   * A snapshot's versions. They are not repeated for each label, but carry hidden columns: when
   * they are valid, and which capture each label sees.
   *
   * @param visible the columns that a query sees
   * @param to NULL for a version that is still valid
   */
  public static Dataset<Row> versions(
      Dataset<Row> rows, StructType visible, Column from, Column to, List<Instant> seen) {
    long[] times =
        seen.stream().mapToLong(time -> ChronoUnit.MICROS.between(Instant.EPOCH, time)).toArray();
    return rows.select(
            col("*"),
            functions.unix_micros(from).as("_backfill_from"),
            functions.coalesce(functions.unix_micros(to), lit(Long.MAX_VALUE)).as("_backfill_to"),
            lit(times).as("_backfill_seen"))
        .select(columnsOf(visible))
        .alias(VERSIONS);
  }

  /** {@code labelled} has the label as its last column. */
  private static Dataset<Row> hidingLabel(Dataset<Row> labelled, Dataset<Row> plain) {
    return labelled.select(columnsOf(plain.schema())).alias(ALIAS);
  }

  private static Column[] columnsOf(StructType schema) {
    return Stream.of(schema.fieldNames()).map(name -> col(Sql.name(name))).toArray(Column[]::new);
  }

  private static Column lookUp(TimeColumn time, long[] bounds, long[] values) {
    return udf(new Lookup(bounds, values), DataTypes.LongType).apply(expr(time.positionSql()));
  }

  /** The value of the stretch that holds a position. Spark may ask before it has cut the rows. */
  private static final class Lookup implements UDF1<@Nullable Long, @Nullable Long> {
    static final long NONE = -1;

    private static final long serialVersionUID = 1L;

    private final long[] bounds;
    private final long[] values;

    Lookup(long[] bounds, long[] values) {
      this.bounds = bounds;
      this.values = values;
    }

    @Override
    public @Nullable Long call(@Nullable Long position) {
      if (position == null) {
        return null;
      }
      int found = Arrays.binarySearch(bounds, position);
      int stretch = found >= 0 ? found : -found - 2;
      return stretch < 0 || values[stretch] == NONE ? null : values[stretch];
    }
  }
}
