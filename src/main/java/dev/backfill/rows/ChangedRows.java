package dev.backfill.rows;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import com.univocity.parsers.csv.CsvWriter;
import com.univocity.parsers.csv.CsvWriterSettings;
import dev.backfill.api.ChangedRow;
import dev.backfill.time.Sql;
import java.io.Writer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The rows that were added, removed or changed. Without a key, a changed row is removed and added.
 */
public final class ChangedRows {
  private static final long ROWS_A_FETCH = 50_000;

  /** What a spreadsheet would run. An apostrophe before it keeps it text. */
  private static final Pattern FORMULA = Pattern.compile("\\s*[=+\\-@]|[\\t\\r]");

  private final List<StructField> key;
  private final List<StructField> others;

  /** Each with the structs {@code old} and {@code new}, of which one may be NULL. */
  private final Dataset<Row> pairs;

  public ChangedRows(RowPair pair, List<String> tableKey) {
    Layout layout = pair.layout();
    this.key =
        tableKey.isEmpty()
            ? List.of()
            : Stream.concat(layout.timeColumns().stream(), tableKey.stream())
                .flatMap(name -> SafeCast.field(layout.schema(), name).stream())
                .distinct()
                .toList();
    this.others =
        Stream.of(layout.schema().fields()).filter(field -> !key.contains(field)).toList();
    Dataset<Row> unmatched =
        pair.rows()
            .select(
                col(RowPair.FRESH).as("fresh"),
                layout.partitionOfRow().as("partition"),
                Digests.ofRow(
                        key.isEmpty()
                            ? layout.schema()
                            : new StructType(key.toArray(StructField[]::new)))
                    .as("key"),
                Digests.ofRow(layout.schema()).as("hash"),
                functions
                    .struct(
                        Stream.of(layout.schema().fieldNames())
                            .map(name -> col(Sql.name(name)))
                            .toArray(Column[]::new))
                    .as("row"))
            .withColumn(
                "copy",
                expr("row_number() OVER (PARTITION BY partition, key, hash, fresh ORDER BY hash)"))
            .withColumn("sides", expr("count(*) OVER (PARTITION BY partition, key, hash, copy)"))
            .where("sides = 1");
    // A key that repeats, under a waiver, pairs its rows one by one.
    this.pairs =
        unmatched
            .withColumn(
                "nth", expr("row_number() OVER (PARTITION BY partition, key, fresh ORDER BY hash)"))
            .groupBy("partition", "key", "nth")
            .agg(
                expr("first(IF(fresh, NULL, row), true) AS old"),
                expr("first(IF(fresh, row, NULL), true) AS new"));
  }

  /** The rows in which a column moved most. */
  public List<ChangedRow> sample(Optional<String> column, int count) {
    Function<String, Column> value =
        side ->
            column
                .flatMap(
                    name ->
                        others.stream()
                            .filter(
                                field ->
                                    field.name().equalsIgnoreCase(name)
                                        && field.dataType() instanceof NumericType)
                            .findFirst())
                .map(
                    field ->
                        functions.coalesce(
                            col(side).getField(field.name()).cast("double"), lit(0.0)))
                .orElse(lit(0.0));
    return text(
            pairs
                .orderBy(
                    functions.abs(value.apply("new").minus(value.apply("old"))).desc(),
                    col("partition"),
                    col("key"))
                .limit(count))
        .collectAsList()
        .stream()
        .map(this::changedRow)
        .toList();
  }

  /**
   * Writes them all as CSV, in the order of their keys, a few at a time, and returns how many.
   *
   * @param most how many there can be
   */
  public long write(Writer file, long most) {
    Column[] order =
        Stream.concat(
                Stream.of(col("partition")),
                (key.isEmpty() ? others : key)
                    .stream().map(field -> Cells.sortable(either(field), field.dataType())))
            .toArray(Column[]::new);
    CsvWriterSettings settings = new CsvWriterSettings();
    settings.trimValues(false);
    settings.setEmptyValue("\"\"");
    settings.setQuoteEscapingEnabled(true);
    settings.setQuotationTriggers(';', '\t', '\r', '\n', '"');
    settings.setNormalizeLineEndingsWithinQuotes(false);
    settings.setMaxColumns(1 + key.size() + 2 * others.size());
    settings.getFormat().setLineSeparator("\n");
    CsvWriter csv = new CsvWriter(file, settings);

    List<StructField> fields =
        Stream.concat(key.stream(), others.stream().flatMap(field -> Stream.of(field, field)))
            .toList();
    csv.writeRow(
        Stream.of(
                Stream.of("change"),
                key.stream().map(field -> inert(field.name())),
                others.stream()
                    .flatMap(field -> Stream.of("old_" + field.name(), "new_" + field.name())))
            .flatMap(names -> names)
            .toArray(String[]::new));
    long count = 0;
    Iterator<Row> rows =
        text(pairs
                .repartitionByRange((int) (1 + most / ROWS_A_FETCH), order)
                .sortWithinPartitions(order))
            .toLocalIterator();
    for (; rows.hasNext(); count++) {
      List<@Nullable String> cells = Cells.of(rows.next());
      for (int i = 1; i < cells.size(); i++) {
        String cell = cells.get(i);
        cells.set(
            i,
            cell == null || fields.get(i - 1).dataType() instanceof NumericType
                ? cell
                : inert(cell));
      }
      csv.writeRow(cells);
    }
    csv.flush();
    return count;
  }

  private static String inert(String cell) {
    return FORMULA.matcher(cell).lookingAt() ? "'" + cell : cell;
  }

  private static Column either(StructField field) {
    return when(col("new").isNull(), col("old").getField(field.name()))
        .otherwise(col("new").getField(field.name()));
  }

  /** The change, the key, and each other column's old and new value. */
  private Dataset<Row> text(Dataset<Row> some) {
    return some.select(
        Stream.of(
                Stream.of(
                    expr(
                        "CASE WHEN old IS NULL THEN 'added' WHEN new IS NULL THEN 'removed' ELSE 'changed' END")),
                key.stream().map(field -> Cells.text(either(field), field.dataType())),
                others.stream()
                    .flatMap(
                        field ->
                            Stream.of("old", "new")
                                .map(
                                    side ->
                                        Cells.text(
                                            col(side).getField(field.name()), field.dataType()))))
            .flatMap(columns -> columns)
            .toArray(Column[]::new));
  }

  private ChangedRow changedRow(Row row) {
    String change = row.getString(0);
    Map<String, @Nullable String> keys = new LinkedHashMap<>();
    Map<String, @Nullable String> before = new LinkedHashMap<>();
    Map<String, @Nullable String> after = new LinkedHashMap<>();
    IntStream.range(0, key.size()).forEach(i -> keys.put(key.get(i).name(), row.getString(1 + i)));
    for (int i = 0; i < others.size(); i++) {
      before.put(others.get(i).name(), row.getString(1 + key.size() + 2 * i));
      after.put(others.get(i).name(), row.getString(2 + key.size() + 2 * i));
    }
    return new ChangedRow(
        change,
        keys,
        change.equals("added") ? Map.of() : before,
        change.equals("removed") ? Map.of() : after);
  }
}
