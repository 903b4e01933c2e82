package dev.backfill.source.text;

import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A source that a test describes, read without Spark. */
final class TextSource {
  private static final Configuration HADOOP = new Configuration();

  private final String format;
  private final StructType schema;
  private final Map<String, String> options = new HashMap<>();
  private final Map<String, String> folders = new HashMap<>();
  private ZoneId zone = ZoneOffset.UTC;
  private Windows keep = Windows.ALL;
  private String timeColumn;
  private String timeFormat;
  private String dateOrder;
  private Character decimalSeparator;

  private TextSource(String format, String schema) {
    this.format = format;
    this.schema = StructType.fromDDL(schema);
  }

  static TextSource csv(String schema) {
    return new TextSource("csv", schema);
  }

  static TextSource json(String schema) {
    return new TextSource("json", schema);
  }

  /** Sets a key of the source, or else one of its options. */
  TextSource with(String key, String value) {
    switch (key) {
      case "time-zone" -> zone = ZoneId.of(value);
      case "time-column" -> timeColumn = value;
      case "time-format" -> timeFormat = value;
      case "date-order" -> dateOrder = value;
      case "decimal-separator" -> decimalSeparator = value.charAt(0);
      default -> options.put(key, value);
    }
    return this;
  }

  TextSource inFolder(String key, String value) {
    folders.put(key, value);
    return this;
  }

  TextSource keeping(String day) {
    Instant start = LocalDate.parse(day).atStartOfDay(zone).toInstant();
    keep = Windows.of(List.of(new Window(start, start.plus(Duration.ofDays(1)))));
    return this;
  }

  TextSettings settings() {
    return new TextSettings(
            "orders",
            format.equals("json"),
            schema,
            zone,
            timeColumn,
            timeFormat,
            dateOrder,
            decimalSeparator,
            options)
        .checked();
  }

  TextFile file(Path path) {
    return new TextFile(
        new org.apache.hadoop.fs.Path(path.toUri()), path.toFile().length(), folders);
  }

  Dataset<Row> inSpark(SparkSession spark, List<Path> paths) {
    return new TextReader(spark, settings()).read(paths.stream().map(this::file).toList(), keep);
  }

  List<String> read(Path folder, String text) throws IOException {
    return read(Files.writeString(folder.resolve("orders." + format), text));
  }

  List<String> read(Path path) throws IOException {
    return read(file(path));
  }

  /** Each row's values, joined by bars. */
  List<String> read(TextFile file) {
    List<String> rows = new ArrayList<>();
    try (TypedRows typed = new TypedRows(file, null, opener(), keep)) {
      typed.forEachRemaining(row -> rows.add(row.mkString("|")));
    }
    return rows;
  }

  TextOpener opener() {
    return new TextOpener(settings(), () -> HADOOP);
  }
}
