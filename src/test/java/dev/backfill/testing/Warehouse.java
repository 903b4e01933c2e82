package dev.backfill.testing;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.config.PipelineLoader;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.launch.TestSessions;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.LazySession;
import dev.backfill.table.delta.CommitLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A pipeline in a temporary folder, with real Delta tables, and short ways to fill, run and read
 * them.
 */
public final class Warehouse {
  public static final String REVENUE_SQL =
      "SELECT day, sum(amount) AS total FROM orders GROUP BY day";
  public static final String DOUBLED_SQL =
      "SELECT day, sum(amount * 2) AS total FROM orders GROUP BY day";
  public static final String MONTHLY =
      "tables.monthly { path = monthly, partition-column = month, grain = month, sql = \"SELECT trunc(day, 'MM') AS month, sum(total) AS total FROM revenue GROUP BY 1\" }";

  private final Path folder;
  private final Home home;
  private final List<String> settings = new ArrayList<>();
  private SparkSession spark = SharedSpark.session();
  private Clock clock = Clock.systemUTC();
  private String asOf;
  private String user = "tester";
  private String environment;
  private List<String> overrides = List.of();
  private Listener listener = Listener.SILENT;
  private BooleanSupplier stop = () -> false;
  private Runnable onStart;

  public Warehouse(Path folder) {
    this(folder, Home.DELTA_BY_PATH);
  }

  public Warehouse(Path folder, Home home) {
    this.folder = folder;
    this.home = home;
    set("state = state");
  }

  /**
   * A Delta source {@code orders(day, amount)} and a daily table {@code revenue(day, total)}. Rows
   * are "01-31=5", in 2024.
   */
  public static Warehouse withOrders(Path folder, String... rows) {
    return withOrders(folder, Home.DELTA_BY_PATH, rows);
  }

  public static Warehouse withOrders(Path folder, Home home, String... rows) {
    Warehouse warehouse = new Warehouse(folder, home);
    warehouse.addOrders(rows);
    return warehouse
        .set("sources.orders { " + warehouse.key("orders") + ", time-column = day }")
        .set("tables.revenue { " + warehouse.key("revenue") + ", partition-column = day }")
        .sql(REVENUE_SQL);
  }

  /** Orders of 10, 20 and 30 on the first three days of 2024. */
  public static Warehouse threeDays(Path folder) {
    return withOrders(folder, "01-01=10", "01-02=20", "01-03=30");
  }

  /** The same, with the table already built by another job. */
  public static Warehouse threeDaysAdopted(Path folder) {
    Warehouse warehouse = threeDays(folder);
    warehouse.append("revenue", totals("01-01=10", "01-02=20", "01-03=30"), "day");
    return warehouse;
  }

  public static Request.Builder days(String first, String last) {
    return Request.builder().range("2024-" + first, "2024-" + last);
  }

  public static String totals(String... rows) {
    return "SELECT day, CAST(amount AS BIGINT) AS total FROM " + values(rows);
  }

  private static String values(String... rows) {
    return Arrays.stream(rows)
        .map(row -> "(DATE '2024-" + row.replace("=", "', ") + ")")
        .collect(joining(", ", "VALUES ", " AS t(day, amount)"));
  }

  /** Another handle on the same tables, with settings of its own. */
  public Warehouse copy() {
    Warehouse copy = new Warehouse(folder, home);
    copy.settings.clear();
    copy.settings.addAll(settings);
    copy.asOf = asOf;
    copy.environment = environment;
    return copy;
  }

  /** Another handle, whose commands are given the same flags. */
  public Warehouse again() {
    return with(overrides.toArray(String[]::new));
  }

  /** Adds a line to the pipeline file's {@code backfill} block; a later one wins. */
  public Warehouse set(String hocon) {
    settings.add(hocon);
    return this;
  }

  public Warehouse sql(String query) {
    return set("tables.revenue.sql = \"\"\"" + query + "\"\"\"");
  }

  public Warehouse asOf(String date) {
    asOf = date;
    return this;
  }

  public Warehouse clock(Clock newClock) {
    clock = newClock;
    return this;
  }

  public Warehouse session(SparkSession session) {
    spark = session;
    return this;
  }

  /** Each command then begins without a session, as in a process of its own. */
  public Warehouse whenSparkStarts(Runnable action) {
    onStart = action;
    return this;
  }

  public Warehouse listener(Listener newListener) {
    listener = newListener;
    return this;
  }

  public Warehouse stopWhen(BooleanSupplier requested) {
    stop = requested;
    return this;
  }

  public Warehouse user(String name) {
    user = name;
    return this;
  }

  /** Another handle, whose commands are given these {@code --set} flags. */
  public Warehouse with(String... flags) {
    Warehouse copy = copy();
    copy.overrides = List.of(flags);
    return copy;
  }

  /** Another handle, whose commands are given {@code --env}. */
  public Warehouse in(String name) {
    Warehouse copy = copy();
    copy.environment = name;
    return copy;
  }

  private String file() {
    return "backfill {\n" + String.join("\n", settings) + "\n}";
  }

  /** Writes the pipeline file, for a command line. */
  public void save() {
    write("pipeline.conf", file());
  }

  public Operator engine() {
    String file = file();
    LazySession engine =
        onStart == null ? LazySession.of(spark) : TestSessions.asleep(spark, onStart);
    BackfillService service =
        new BackfillService(
            flags ->
                PipelineLoader.load(path("pipeline.conf"), location -> file, flags, Map.of())
                    .in(environment),
            overrides,
            pipeline -> engine,
            clock);
    return new Operator(service, new Caller(user, listener, stop, asOf));
  }

  /** Runs, and fails the test unless that succeeds. */
  public Result run(Request.Builder request) {
    Result result = attempt(request);
    assertThat(result.status()).as("%s", result).isIn(Status.SUCCEEDED, Status.STAGED);
    return result;
  }

  public Result attempt(Request.Builder request) {
    return engine().run(request.build());
  }

  public Result plan(Request.Builder request) {
    return engine().plan(request.build(), false).plan().asResult();
  }

  public String path(String name) {
    return folder.resolve(name).toString();
  }

  /** The key that says where a table is. */
  public String key(String table) {
    return home.key(folder, table);
  }

  public String name(String table) {
    return home.name(folder, table);
  }

  public void addOrders(String... rows) {
    append("orders", "SELECT * FROM " + values(rows), "day");
  }

  /** A new table of plain values is copied from an earlier test that made the same. */
  public void append(String table, String query, String... partitionBy) {
    if (home != Home.DELTA_BY_PATH) {
      query(
          SharedSpark.session().catalog().tableExists(name(table))
              ? "INSERT INTO @%s %s".formatted(table, query)
              : "CREATE TABLE @%s USING %s %s AS %s"
                  .formatted(
                      table,
                      home.provider(),
                      partitionBy.length == 0
                          ? ""
                          : "PARTITIONED BY (" + String.join(", ", partitionBy) + ")",
                      query));
    } else if (Files.exists(folder.resolve(table)) || !query.contains(" FROM VALUES ")) {
      write(query, folder.resolve(table), partitionBy);
    } else {
      Fixtures.copy(
          query + List.of(partitionBy),
          folder.resolve(table),
          built -> write(query, built, partitionBy));
    }
  }

  private static void write(String query, Path table, String... partitionBy) {
    SharedSpark.session()
        .sql(query)
        .coalesce(1)
        .write()
        .format("delta")
        .mode("append")
        .partitionBy(partitionBy)
        .save(table.toString());
  }

  /** Runs a statement in which {@code @name} stands for a table of this warehouse. */
  public Dataset<Row> query(String statement) {
    return SharedSpark.session()
        .sql(
            Pattern.compile("@([\\w/-]+)")
                .matcher(statement)
                .replaceAll(name -> Matcher.quoteReplacement(name(name.group(1)))));
  }

  public List<String> rows(String table) {
    return Rows.of(
        home == Home.DELTA_BY_PATH
            ? SharedSpark.session().read().format("delta").load(path(table))
            : query("SELECT * FROM @" + table));
  }

  /** Changes with every commit. Only Delta's count up. */
  public long version(String table) {
    if (home != Home.DELTA_BY_PATH) {
      return home == Home.ICEBERG
          ? Lake.table(name(table)).currentSnapshot().snapshotId()
          : query("DESCRIBE HISTORY @" + table + " LIMIT 1").first().getLong(0);
    }
    return new CommitLog(
            new FileAccess(
                new Configuration(SharedSpark.session().sparkContext().hadoopConfiguration())),
            path(table))
        .latestVersion();
  }

  public void drop(String name) {
    org.apache.commons.io.FileUtils.deleteQuietly(folder.resolve(name).toFile());
  }

  public void write(String name, String text) {
    try {
      Files.createDirectories(folder.resolve(name).getParent());
      Files.writeString(folder.resolve(name), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
