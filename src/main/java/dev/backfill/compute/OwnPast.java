package dev.backfill.compute;

import static org.apache.spark.sql.functions.col;

import dev.backfill.bind.BoundTable;
import dev.backfill.plan.InputModel;
import dev.backfill.rows.Layout;
import dev.backfill.state.Scratch;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * What a table that reads itself sees of its own past during a batch: the rows that the batch has
 * computed so far, over the stored ones. A few rows stay in the driver, which spares a file and a
 * scan for each partition.
 */
final class OwnPast {
  private static final int MOST_ROWS_HELD = 20_000;
  private static final Pattern EXACT_IN_JAVA =
      Pattern.compile(
          "byte|short|integer|long|float|double|boolean|date|timestamp.*|decimal.*|string");

  private final SparkSession spark;
  private final Layout layout;
  private final Scratch scratch;
  private final InputReadings readings;
  private final InputModel own;
  private final StructType marked;
  private final NavigableMap<Partition, List<Row>> held = new TreeMap<>();
  private final NavigableMap<Partition, String> written = new TreeMap<>();
  private int room;

  OwnPast(SparkSession spark, BoundTable table, Scratch scratch, InputReadings readings) {
    this.spark = spark;
    this.layout = table.layout();
    this.scratch = scratch;
    this.readings = readings;
    this.own =
        table.model().inputs().stream()
            .filter(input -> input.role() == InputModel.Role.SELF)
            .findFirst()
            .orElseThrow();
    this.marked = layout.schema().add(Layout.PARTITION, DataTypes.StringType);
    this.room =
        Arrays.stream(marked.fields())
                .allMatch(field -> EXACT_IN_JAVA.matcher(field.dataType().typeName()).matches())
            ? MOST_ROWS_HELD
            : -1;
  }

  Dataset<Row> seenBy(Partition partition) {
    Window window = own.windowOf(partition);
    List<String> pieces = List.copyOf(within(written, window));
    Windows stored = Windows.of(List.of(window)).minus(Windows.covering(computed()));
    Dataset<Row> rows = QueryOutput.own(frameOf(within(held, window)), layout);
    rows = pieces.isEmpty() ? rows : rows.union(QueryOutput.rows(scratch, pieces, layout));
    return stored.isEmpty() ? rows : rows.union(readings.cut(own, stored));
  }

  /** Computes a partition's rows, which are marked as those of a piece. */
  void add(Partition partition, Dataset<Row> rows) {
    List<Row> few =
        room < 0
            ? List.of()
            : withTextAs(rows.limit(room + 1), DataTypes.BinaryType).collectAsList();
    room -= few.size();
    if (room >= 0) {
      held.put(partition, few);
    } else {
      written.put(partition, scratch.put(rows));
    }
  }

  List<Partition> computed() {
    return Stream.concat(held.keySet().stream(), written.keySet().stream()).toList();
  }

  /** Puts all rows into scratch storage. From then on the readings see them as the table's own. */
  List<String> finish() {
    List<String> pieces = new ArrayList<>(written.values());
    if (!held.isEmpty()) {
      pieces.add(scratch.put(frameOf(held.values()).coalesce(1)));
    }
    readings.layOverOwn(
        own, Windows.covering(computed()), QueryOutput.rows(scratch, pieces, layout));
    return pieces;
  }

  private <T> Collection<T> within(NavigableMap<Partition, T> all, Window window) {
    return all.tailMap(Partition.containing(window.start(), layout.grain(), layout.zone()), true)
        .values();
  }

  private Dataset<Row> frameOf(Collection<List<Row>> rows) {
    StructType asHeld =
        new StructType(
            Arrays.stream(marked.fields())
                .map(
                    field ->
                        field.dataType() instanceof StringType
                            ? DataTypes.createStructField(field.name(), DataTypes.BinaryType, true)
                            : field)
                .toArray(StructField[]::new));
    return withTextAs(
        spark.createDataFrame(rows.stream().flatMap(List::stream).toList(), asHeld),
        DataTypes.StringType);
  }

  /** Text is held as bytes, since a Java string would mend any that are not UTF-8. */
  private Dataset<Row> withTextAs(Dataset<Row> rows, DataType type) {
    return rows.select(
        Arrays.stream(marked.fields())
            .map(
                field ->
                    field.dataType() instanceof StringType
                        ? col(Sql.name(field.name())).cast(type).as(field.name())
                        : col(Sql.name(field.name())))
            .toArray(Column[]::new));
  }
}
