package dev.backfill;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import dev.backfill.io.FileAccess;
import dev.backfill.launch.S3Access;
import dev.backfill.spark.LazySession;
import dev.backfill.testing.Jvm;
import dev.backfill.testing.S3Bucket;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A pipeline with its file, SQL, source, table and state on S3, laid out as the IAM policy expects.
 * Each of the first six days of 2024 has a British and a French order; the table starts with zeros.
 */
final class S3Pipeline implements AutoCloseable {
  static final int DAYS = 6;

  final S3Bucket bucket = new S3Bucket();
  final SparkSession spark = bucket.session();
  private final String scheme;

  S3Pipeline(String scheme) throws IOException {
    this.scheme = scheme;
    FileAccess storage = new FileAccess(bucket.hadoop());
    storage.writeText(
        bucket.uri("backfill/revenue.conf"),
        """
        backfill {
          state = "../warehouse/_backfill"
          vars.country = "%"
          sources.orders {
            format = csv, path = "../raw/orders", time-column = day
            schema = "day DATE, country STRING, total INT"
          }
          tables.revenue {
            path = "../warehouse/revenue", partition-column = day, sql-file = "revenue.sql"
            key = [day, country]
          }
        }
        """);
    storage.writeText(
        bucket.uri("backfill/revenue.sql"),
        "SELECT day, country, sum(total) AS total FROM orders WHERE country LIKE :country GROUP BY 1, 2");
    storage.writeText(
        bucket.uri("raw/orders/orders.csv"),
        "day,country,total\n" + String.join("\n", computed(1, DAYS)));
    spark
        .sql(
            "SELECT make_date(2024, 1, int(id)) AS day, 'old' AS country, 0L AS total FROM range(1, "
                + (DAYS + 1)
                + ")")
        .write()
        .format("delta")
        .partitionBy("day")
        .save(bucket.uri("warehouse/revenue"));
  }

  /** The rows that the query gives for these days. */
  static List<String> computed(int first, int last) {
    return IntStream.rangeClosed(first, last)
        .boxed()
        .flatMap(
            day ->
                Stream.of("2024-01-0" + day + ",FR," + day, "2024-01-0" + day + ",UK," + 10 * day))
        .toList();
  }

  /** The rows that the table starts with for these days. */
  static List<String> old(int first, int last) {
    return IntStream.rangeClosed(first, last)
        .mapToObj(day -> "2024-01-0" + day + ",old,0")
        .toList();
  }

  String uri(String key) {
    return bucket.uri(key).replace("s3a:", scheme + ":");
  }

  /** A command's words, with this pipeline's file added. */
  List<String> command(String words) {
    return Stream.concat(
            Stream.of(words.split(" ")), Stream.of("--config", uri("backfill/revenue.conf")))
        .toList();
  }

  /** Runs a command with this JVM as the driver, expects success, and returns what it printed. */
  String succeed(String words) {
    return succeed(LazySession.of(spark), words);
  }

  String succeed(LazySession engine, String words) {
    StringWriter text = new StringWriter();
    PrintWriter out = new PrintWriter(text, true);
    S3Access.serveS3Scheme(spark);
    Host host =
        new Host(
            engine,
            pipeline -> S3Access.check(engine, pipeline),
            Map.of(),
            Clock.systemUTC(),
            out,
            out,
            false,
            () -> false);
    assertThat(Cli.execute(command(words + " --verbose").toArray(String[]::new), host))
        .as(text::toString)
        .isZero();
    return text.toString();
  }

  /** Starts a command in a driver process of its own. */
  Jvm start(Path folder, String words, Map<String, String> moreSettings) throws IOException {
    Map<String, String> settings = new TreeMap<>(bucket.sparkSettings());
    // A test may hold a request for as long as another driver's whole run.
    settings.put("spark.hadoop.fs.s3a.connection.request.timeout", "10m");
    settings.put("spark.hadoop.fs.s3a.connection.timeout", "10m");
    settings.putAll(moreSettings);
    return new Jvm(folder, settings, Main.class, command(words));
  }

  List<String> rows() {
    return delta("warehouse/revenue").orderBy("day", "country").collectAsList().stream()
        .map(row -> row.mkString(","))
        .toList();
  }

  /**
   * The backfills that the progress table names as having finished a partition, once for each
   * record.
   */
  List<String> finishers(String partition) {
    return delta("warehouse/_backfill/progress")
        .where(col("status").equalTo("success").and(col("partition").equalTo(partition)))
        .select("backfill_id")
        .as(Encoders.STRING())
        .collectAsList();
  }

  /** The table's commits after the one that created it. */
  long commits() {
    return new FileAccess(bucket.hadoop())
            .list(bucket.uri("warehouse/revenue/_delta_log")).stream()
                .filter(file -> file.getPath().getName().matches("\\d+\\.json"))
                .count()
        - 1;
  }

  private Dataset<Row> delta(String key) {
    return spark.read().format("delta").load(bucket.uri(key));
  }

  @Override
  public void close() throws IOException {
    bucket.close();
  }
}
