package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import dev.backfill.time.TimeFormat;
import java.io.Serializable;
import java.nio.charset.Charset;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * How a CSV or JSON source is read.
 *
 * @param source its name, for messages
 * @param schema the columns wanted, matched by name to the header or to {@code key=value} folders
 * @param timeFormat the pattern of the time column
 * @param dateOrder {@code day-first} or {@code month-first}
 * @param options under Spark's names, in any case
 */
public record TextSettings(
    String source,
    boolean json,
    StructType schema,
    ZoneId zone,
    @Nullable String timeColumn,
    @Nullable String timeFormat,
    @Nullable String dateOrder,
    @Nullable Character decimalSeparator,
    Map<String, String> options)
    implements Serializable {
  static final List<String> OPTIONS =
      List.of(
          "sep",
          "quote",
          "escape",
          "comment",
          "header",
          "encoding",
          "nullValue",
          "dateFormat",
          "timestampFormat",
          "timeZone",
          "ignoreLeadingWhiteSpace",
          "ignoreTrailingWhiteSpace",
          "maxCharsPerColumn",
          "optionalColumns",
          "totalsRow",
          "shortRows",
          "basePath",
          "pathGlobFilter",
          "streamLog");

  private static final Map<String, String> SYNONYMS =
      Map.of("delimiter", "sep", "charset", "encoding");

  /** Spark's readers need to be told these; they change nothing here. */
  private static final Set<String> NEEDLESS =
      Set.of(
          "multiline",
          "recursivefilelookup",
          "enforceschema",
          "inferschema",
          "allowcomments",
          "compression");

  public TextSettings {
    Map<String, String> named = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.forEach(
        (key, value) -> named.put(SYNONYMS.getOrDefault(key.toLowerCase(Locale.ROOT), key), value));
    options = named;
  }

  /** Refuses an option that is wrong or would have no effect, and a type that text cannot give. */
  TextSettings checked() {
    for (Map.Entry<String, String> option : options.entrySet()) {
      Optional<String> flaw = flawIn(option.getKey(), option.getValue());
      if (flaw.isPresent()) {
        throw BackfillException.refused(
            "Cannot use " + key("options." + option.getKey()) + ".",
            flaw.get() + ".",
            "correct or remove it.");
      }
    }
    for (StructField field : schema.fields()) {
      if (!CellReader.canRead(field.dataType(), json)) {
        throw BackfillException.refused(
            "Cannot read %s as %s from %s files."
                .formatted(field.name(), field.dataType().sql(), json ? "json" : "csv"),
            "text cannot be read as that type.",
            "declare it as STRING in " + key("schema") + ", and convert it in SQL.");
      }
    }
    return this;
  }

  /** Programs name folders, so the way the files spell numbers and dates does not apply to them. */
  TextSettings forFolders() {
    return new TextSettings(
        source, json, schema, zone, timeColumn, timeFormat, dateOrder, '.', Map.of());
  }

  /** A key of this source, in full, for a message. */
  String key(String name) {
    return "sources." + source + "." + name;
  }

  @Nullable String option(String name) {
    return options.get(name);
  }

  boolean isOn(String name) {
    return Boolean.parseBoolean(options.getOrDefault(name, "true"));
  }

  Charset charset() {
    return Charset.forName(options.getOrDefault("encoding", "UTF-8"));
  }

  /** The zone of a time that is written without an offset. */
  ZoneId zoneOfTimes() {
    return ZoneId.of(options.getOrDefault("timeZone", zone.getId()));
  }

  @Nullable String delimiter() {
    String given = option("sep");
    return given == null ? null : given.replace("\\t", "\t");
  }

  /** Zero, here as in the parser, stands for none. */
  char quote() {
    return character("quote", '"');
  }

  char escape() {
    return character("escape", quote());
  }

  char comment() {
    return character("comment", '\0');
  }

  int longestCell() {
    return Integer.parseInt(options.getOrDefault("maxCharsPerColumn", "1000000"));
  }

  /** The time column's place in the schema, or -1. */
  int timeIndex() {
    return Arrays.asList(schema.fieldNames()).indexOf(timeColumn);
  }

  /** Whether a file in these folders must itself hold the column. */
  boolean isRequired(String column, Map<String, String> folders) {
    return !folders.containsKey(column.toLowerCase(Locale.ROOT))
        && optionalColumns().noneMatch(column::equalsIgnoreCase);
  }

  private Stream<String> optionalColumns() {
    return Arrays.stream(options.getOrDefault("optionalColumns", "").split(",", -1))
        .map(String::strip)
        .filter(name -> !name.isEmpty());
  }

  private char character(String name, char otherwise) {
    String given = option(name);
    return given == null ? otherwise : given.isEmpty() ? '\0' : given.charAt(0);
  }

  private Optional<String> flawIn(String name, String value) {
    String option = name.toLowerCase(Locale.ROOT);
    return switch (option) {
      case "sep" -> unless(!value.isEmpty(), "it is empty");
      case "quote", "escape", "comment" -> unless(value.length() <= 1, "it must be one character");
      case "header", "ignoreleadingwhitespace", "ignoretrailingwhitespace" ->
          unless(value.matches("(?i)true|false"), "it must be true or false");
      case "encoding" ->
          unless(
              value.matches("[A-Za-z0-9][\\w.:+-]*") && Charset.isSupported(value),
              "Java knows no encoding " + value);
      case "timezone" ->
          unless(
              ZoneId.getAvailableZoneIds().contains(value)
                  || value.matches("[-+](0\\d|1[0-4]):[0-5]\\d"),
              "it must be a zone such as Europe/Paris or +01:00");
      case "dateformat", "timestampformat" ->
          Times.NUMERIC_FORMATS.contains(value) ? Optional.empty() : new TimeFormat(value).flaw();
      case "maxcharspercolumn" ->
          unless(
              value.matches("-1|[1-9]\\d{0,7}"),
              "it must be a number below 100000000, or -1 for no limit");
      case "totalsrow" -> unless(value.matches("(?i)skip|keep"), "it must be skip or keep");
      case "shortrows" -> unless(value.matches("(?i)pad|refuse"), "it must be pad or refuse");
      case "optionalcolumns" ->
          optionalColumns()
              .filter(
                  column -> Arrays.stream(schema.fieldNames()).noneMatch(column::equalsIgnoreCase))
              .findFirst()
              .map(column -> "the schema has no column " + column);
      case "mode" ->
          unless(
              value.equalsIgnoreCase("FAILFAST"),
              "a row that cannot be read is never dropped or blanked, so FAILFAST is the only mode");
      case "nullvalue", "pathglobfilter", "basepath", "streamlog" -> Optional.empty();
      default ->
          unless(
              NEEDLESS.contains(option),
              "CSV and JSON sources take only " + String.join(", ", OPTIONS));
    };
  }

  private static Optional<String> unless(boolean sound, String flaw) {
    return sound ? Optional.empty() : Optional.of(flaw);
  }
}
