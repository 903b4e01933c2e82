package dev.backfill.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.config.SourceSpec;
import dev.backfill.rows.SafeCast;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Sql;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.jdbc.JdbcDialects;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A database table. The window goes to the database as a WHERE, over a capped number of
 * connections.
 */
final class JdbcInput implements Input {
  private static final String CUSTOM_SCHEMA = "customSchema";

  private final SparkSession spark;
  private final SourceSpec spec;
  private final Properties options = new Properties();
  private final String url;
  private final String table;
  private final StructType stored;
  private final Dataset<Row> whole;
  private final @Nullable TimeColumn time;

  JdbcInput(SparkSession spark, SourceSpec spec, ZoneId zone) {
    this.spark = spark;
    this.spec = spec;
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    // Otherwise a timestamp without a zone is read in the machine's zone.
    given.put("preferTimestampNTZ", "true");
    given.put("fetchsize", "10000");
    given.putAll(spec.options());
    this.url = requireNonNull(given.remove("url"));
    String query = given.remove("query");
    this.table =
        query != null
            ? "(" + query + ") backfill_source"
            : requireNonNullElse(given.remove("dbtable"), String.valueOf(spec.location().table()));
    List.of("partitionColumn", "lowerBound", "upperBound", "numPartitions").forEach(given::remove);
    String customSchema = given.remove(CUSTOM_SCHEMA);
    given.forEach(options::setProperty);
    if (customSchema != null) {
      options.setProperty(CUSTOM_SCHEMA, customSchema);
    }
    this.stored = spark.read().jdbc(url, table, options).schema();
    askForLocalTimesAsText(customSchema);
    this.whole = typed(spark.read().jdbc(url, table, options));
    this.time = Sources.timeOf(whole.schema(), spec, zone);
  }

  @Override
  public StructType schema() {
    return whole.schema();
  }

  @Override
  public @Nullable TimeColumn time() {
    return time;
  }

  @Override
  public Dataset<Row> rows(Windows windows) {
    if (time == null
        || windows.covers(Window.ALL)
        || time.kind() == TimeColumn.Kind.FOLDERS
        || (time.format() != null && !time.sortsAsText())) {
      return whole;
    }
    return typed(spark.read().jdbc(url, table, predicates(time, windows), options));
  }

  /**
   * A driver hands over a time without a zone as an instant in the JVM's zone, which shifts it or,
   * where that zone skips an hour, loses it. As text it stays what the database holds.
   */
  private void askForLocalTimesAsText(@Nullable String customSchema) {
    StructType custom = customSchema == null ? new StructType() : StructType.fromDDL(customSchema);
    options.setProperty(
        CUSTOM_SCHEMA,
        Stream.concat(
                Arrays.stream(custom.fields())
                    .filter(field -> !isLocalTime(field))
                    .map(StructField::toDDL),
                Arrays.stream(stored.fields())
                    .filter(JdbcInput::isLocalTime)
                    .map(field -> Sql.name(field.name()) + " STRING"))
            .collect(joining(", ")));
  }

  private Dataset<Row> typed(Dataset<Row> read) {
    return Sources.wantedColumns(
        read.select(Arrays.stream(stored.fields()).map(JdbcInput::valueOf).toArray(Column[]::new)),
        spec);
  }

  private static Column valueOf(StructField field) {
    Column value = col(Sql.name(field.name()));
    if (!isLocalTime(field)) {
      return value;
    }
    // Spark gives a TIME column as that time on the first day of 1970.
    boolean timeOfDay = field.metadata().contains("logical_time_type");
    return (timeOfDay ? concat(lit("1970-01-01 "), value) : value)
        .cast(field.dataType())
        .as(field.name());
  }

  private static boolean isLocalTime(StructField field) {
    return field.dataType().equals(DataTypes.TimestampNTZType);
  }

  /**
   * Disjoint conditions, one a connection, that together cover the windows and the rows with no
   * time.
   */
  private String[] predicates(TimeColumn time, Windows windows) {
    StructField field = SafeCast.field(stored, time.columns().get(0)).orElseThrow();
    // The database compares instants in its own zone, so it is asked for more at each end.
    boolean zoned =
        time.kind() == TimeColumn.Kind.TIMESTAMP
            || field.dataType().equals(DataTypes.TimestampType);
    Duration margin = Duration.ofDays(zoned ? 2 : 0);
    Windows wanted =
        time.wholeDays(
            Windows.of(windows.list().stream().map(window -> widened(window, margin)).toList()));
    String column = JdbcDialects.get(url).quoteIdentifier(field.name());
    Function<Instant, String> literal =
        instant ->
            time.format() != null
                ? time.literalSql(instant)
                : "{d '" + instant.atZone(time.zone()).toLocalDate() + "'}";
    List<String> predicates = new ArrayList<>();
    for (Windows share : shares(wanted, time)) {
      List<String> conditions = new ArrayList<>();
      for (Window window : share.list()) {
        String from = window.hasStart() ? " >= " + literal.apply(window.start()) : " IS NOT NULL";
        String to = window.hasEnd() ? " AND " + column + " < " + literal.apply(window.end()) : "";
        conditions.add(column + from + to);
      }
      if (predicates.isEmpty()) {
        conditions.add(column + " IS NULL");
      }
      predicates.add(Sql.anyOf(conditions));
    }
    return predicates.toArray(String[]::new);
  }

  private static Window widened(Window window, Duration margin) {
    return new Window(
        window.hasStart() ? window.start().minus(margin) : window.start(),
        window.hasEnd() ? window.end().plus(margin) : window.end());
  }

  /** The windows, divided by day among the connections. */
  private List<Windows> shares(Windows wanted, TimeColumn time) {
    if (wanted.isEmpty()
        || wanted.list().stream().anyMatch(window -> !window.hasStart() || !window.hasEnd())) {
      return List.of(wanted);
    }
    Grain unit = time.resolution() == Grain.HOUR ? Grain.DAY : time.resolution();
    List<Partition> units =
        wanted.list().stream()
            .flatMap(window -> Partition.overlapping(window, unit, time.zone()))
            .toList();
    int count = Math.min(spec.maxConnections(), units.size());
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                Windows.covering(
                    units.subList(i * units.size() / count, (i + 1) * units.size() / count)))
        .toList();
  }

  @Override
  public String stamp(Window window) {
    return "";
  }

  @Override
  public boolean mayHaveChanged(String stamp, Window window) {
    return false;
  }

  @Override
  public String version() {
    return "the database as it was during the run";
  }

  @Override
  public boolean isCostly() {
    return true;
  }

  @Override
  public boolean tellsChanges() {
    return false;
  }
}
