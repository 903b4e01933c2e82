package dev.backfill.source.text;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.api.BackfillException;
import dev.backfill.config.Spelling;
import dev.backfill.config.TestSpec;
import dev.backfill.time.Windows;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A test's rows, typed by the rules for CSV and JSON sources. They are few, and stay on the driver.
 *
 * @param rows in all of the schema's columns, with NULL for those left out
 * @param stated for each row, the places of the columns that it names
 */
public record WrittenRows(Dataset<Row> rows, List<Set<Integer>> stated) {
  public static final int MOST_ROWS = 10_000;

  /** Refuses a column that the schema lacks, and a value that does not fit its column. */
  public static WrittenRows read(
      SparkSession spark, TestSpec.Rows written, StructType schema, ZoneId zone) {
    Reading reading = new Reading(written.key(), schema, zone);
    String file = written.file();
    if (file == null) {
      written.rows().forEach(reading::add);
    } else {
      reading.addFile(spark.sessionState().newHadoopConf(), file);
    }
    return new WrittenRows(
        spark.createDataFrame(reading.rows, SparkValues.asRead(schema)), reading.stated);
  }

  private static final class Reading {
    private final String key;
    private final StructType schema;
    private final List<String> columns;
    private final ZoneId zone;
    private final List<Row> rows = new ArrayList<>();
    private final List<Set<Integer>> stated = new ArrayList<>();

    Reading(String key, StructType schema, ZoneId zone) {
      this.key = key;
      this.schema = schema;
      this.columns = List.of(schema.fieldNames());
      this.zone = zone;
    }

    void add(JsonNode row) {
      CellReader reader = new CellReader(settings(true, '.', Map.of()), Set::of, null);
      @Nullable Object[] values = new Object[columns.size()];
      Set<Integer> places = new TreeSet<>();
      for (Map.Entry<String, JsonNode> cell : row.properties()) {
        String name = cell.getKey();
        int place = placeOf(name, places, true);
        DataType type = schema.fields()[place].dataType();
        requireKnownFields(name, cell.getValue(), type);
        try {
          values[place] = reader.readerOf(type).read(cell.getValue());
        } catch (BadValue e) {
          String text = TextFile.shown(CellReader.textOf(cell.getValue()));
          throw refusal(
              "in row %d, %s is %s, and %s %s."
                  .formatted(rows.size() + 1, name, type.sql(), text, e.flaw()),
              "correct the value.");
        }
      }
      keep(SparkValues.rowOf(values), places);
    }

    /** A source may have keys that nobody wants, but in a test such a key is a typing mistake. */
    private void requireKnownFields(String path, JsonNode value, DataType type) {
      if (type instanceof StructType struct) {
        for (Map.Entry<String, JsonNode> field : value.properties()) {
          int place = find(field.getKey(), List.of(struct.fieldNames()), path + " has no field ");
          requireKnownFields(
              path + "." + field.getKey(), field.getValue(), struct.fields()[place].dataType());
        }
      } else if (type instanceof ArrayType array) {
        value.forEach(element -> requireKnownFields(path, element, array.elementType()));
      } else if (type instanceof MapType map) {
        value.forEach(element -> requireKnownFields(path, element, map.valueType()));
      }
    }

    void addFile(Configuration hadoop, String file) {
      TextSettings settings =
          settings(false, null, Map.of("optionalColumns", String.join(",", columns)));
      TextOpener opener = new TextOpener(settings, () -> hadoop);
      try {
        Path path = new Path(file);
        TextFile csv =
            new TextFile(path, path.getFileSystem(hadoop).getFileStatus(path).getLen(), Map.of());
        Set<Integer> places = new TreeSet<>();
        CsvHeader.find(opener.head(csv), csv, settings).names().stream()
            .filter(name -> !name.isBlank())
            .forEach(name -> placeOf(name, places, false));
        try (TypedRows typed = new TypedRows(csv, null, opener, Windows.ALL)) {
          typed.forEachRemaining(row -> keep(row, places));
        }
      } catch (IOException e) {
        throw refusal(
            file
                + " cannot be read: "
                + (e instanceof FileNotFoundException ? "there is no such file." : e.getMessage()),
            "name a CSV file in UTF-8, relative to the pipeline file.");
      } catch (BackfillException e) {
        throw e.problem().contains(key)
            ? e
            : refusal(
                e.problem() + " " + StringUtils.capitalize(e.why()),
                "correct the file. Write dates year first, and decimals with a point.");
      }
    }

    private int placeOf(String name, Set<Integer> places, boolean json) {
      int place = find(name, columns, "there is no column ");
      if (!places.add(place)) {
        throw refusal("the column " + columns.get(place) + " is given twice.", "keep one.");
      }
      DataType type = schema.fields()[place].dataType();
      if (!CellReader.canRead(type, json)) {
        throw refusal(
            "%s is %s, which cannot be written there.".formatted(name, type.sql()),
            "leave the column out; nested values go in the pipeline file, not in CSV.");
      }
      return place;
    }

    private int find(String name, List<String> known, String missing) {
      List<Integer> places = ColumnNames.find(name, known);
      if (places.isEmpty()) {
        throw refusal(
            missing + TextFile.shown(name) + Spelling.hint(name, known) + ".",
            "correct or remove it.");
      }
      return places.get(0);
    }

    private void keep(Row row, Set<Integer> places) {
      if (rows.size() == MOST_ROWS) {
        throw refusal("it has more than 10,000 rows.", "keep the few that show the case.");
      }
      rows.add(row);
      stated.add(places);
    }

    private TextSettings settings(
        boolean json, @Nullable Character decimalSeparator, Map<String, String> options) {
      // A column that cannot be written is refused if it is named, and is otherwise never read.
      StructType readable = new StructType();
      for (StructField field : schema.fields()) {
        DataType type = field.dataType();
        readable =
            readable.add(
                field.name(), CellReader.canRead(type, json) ? type : DataTypes.StringType);
      }
      return new TextSettings(
          key, json, readable, zone, null, null, null, decimalSeparator, options);
    }

    private BackfillException refusal(String cause, String wayOut) {
      return BackfillException.refused("Cannot use " + key + ".", cause, wayOut);
    }
  }
}
