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
import java.util.stream.Stream;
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
        spark
            .createDataFrame(reading.rows, SparkValues.schemaFor(schema))
            .select(SparkValues.restoring(schema)),
        reading.stated);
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
      row.fieldNames()
          .forEachRemaining(
              name -> {
                int place = placeOf(name, places, true);
                JsonNode cell = row.get(name);
                requireKnownFields(name, cell, schema.fields()[place].dataType());
                try {
                  values[place] = reader.readerOf(schema.fields()[place].dataType()).read(cell);
                } catch (BadValue e) {
                  throw refusal(
                      "in row %d, %s is %s, and %s %s."
                          .formatted(
                              rows.size() + 1,
                              name,
                              schema.fields()[place].dataType().sql(),
                              Piece.shown(CellReader.textOf(cell)),
                              e.flaw()),
                      "correct the value.");
                }
              });
      keep(values, places);
    }

    /** A source may have keys that nobody wants, but in a test such a key is a typing mistake. */
    private void requireKnownFields(String path, JsonNode value, DataType type) {
      if (type instanceof StructType struct) {
        List<String> fields = List.of(struct.fieldNames());
        value
            .fieldNames()
            .forEachRemaining(
                name -> {
                  int place =
                      ColumnNames.find(name, fields).stream()
                          .findFirst()
                          .orElseThrow(
                              () ->
                                  refusal(
                                      "%s has no field %s%s."
                                          .formatted(
                                              path, Piece.shown(name), Spelling.hint(name, fields)),
                                      "correct or remove it."));
                  requireKnownFields(
                      path + "." + name, value.get(name), struct.fields()[place].dataType());
                });
      } else if (type instanceof ArrayType array) {
        value.forEach(element -> requireKnownFields(path, element, array.elementType()));
      } else if (type instanceof MapType map) {
        value.forEach(element -> requireKnownFields(path, element, map.valueType()));
      }
    }

    void addFile(Configuration hadoop, String file) {
      TextSettings settings =
          settings(false, null, Map.of("optionalColumns", String.join(",", columns)));
      PieceOpener opener = new PieceOpener(hadoop, settings);
      try {
        Path path = new Path(file);
        Piece piece =
            Piece.of(
                new TextFile(
                    path, path.getFileSystem(hadoop).getFileStatus(path).getLen(), Map.of()));
        Set<Integer> places = new TreeSet<>();
        CsvHeader.find(opener.head(piece), piece, settings).names().stream()
            .filter(name -> !name.isBlank())
            .forEach(name -> placeOf(name, places, false));
        try (PieceRows typed = new PieceRows(piece, opener, settings, Windows.ALL)) {
          for (@Nullable Object[] values = typed.next(); values != null; values = typed.next()) {
            keep(values, places);
          }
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
      int place =
          ColumnNames.find(name, columns).stream()
              .findFirst()
              .orElseThrow(
                  () ->
                      refusal(
                          "there is no column "
                              + Piece.shown(name)
                              + Spelling.hint(name, columns)
                              + ".",
                          "correct or remove it."));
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

    private void keep(@Nullable Object[] values, Set<Integer> places) {
      if (rows.size() == MOST_ROWS) {
        throw refusal("it has more than 10,000 rows.", "keep the few that show the case.");
      }
      rows.add(SparkValues.rowOf(values));
      stated.add(places);
    }

    private TextSettings settings(
        boolean json, @Nullable Character decimalSeparator, Map<String, String> options) {
      // A column that cannot be written is refused if it is named, and is otherwise never read.
      StructType readable =
          new StructType(
              Stream.of(schema.fields())
                  .map(
                      field ->
                          CellReader.canRead(field.dataType(), json)
                              ? field
                              : DataTypes.createStructField(
                                  field.name(), DataTypes.StringType, true))
                  .toArray(StructField[]::new));
      return new TextSettings(
          key, json, readable, zone, null, null, null, decimalSeparator, options);
    }

    private BackfillException refusal(String cause, String wayOut) {
      return BackfillException.refused("Cannot use " + key + ".", cause, wayOut);
    }
  }
}
