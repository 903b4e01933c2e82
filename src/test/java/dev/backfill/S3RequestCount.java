package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.launch.LocalLog;
import dev.backfill.launch.Sessions;
import dev.backfill.testing.Jvm;
import dev.backfill.testing.S3Bucket;
import dev.backfill.testing.S3Gateway.Call;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Counts S3 requests for a fix that changes all 365 days of a small table, and for one plain
 * dynamic overwrite that writes the same rows. Each is a driver process of its own, with nothing
 * cached.
 *
 * <p>{@code mvn -q test -Dtest=S3RequestCount}. Every request is listed in {@code
 * target/s3-requests}.
 */
class S3RequestCount {
  private static final String QUERY =
      "SELECT day, country, sum(total) * %d AS total FROM orders GROUP BY 1, 2";

  /** The baseline. */
  static final class PlainOverwrite {
    public static void main(String[] sourceAndTable) {
      LocalLog.configure(false);
      SparkSession spark = Sessions.open();
      spark.read().format("delta").load(sourceAndTable[0]).createOrReplaceTempView("orders");
      spark
          .sql(QUERY.formatted(2))
          .write()
          .format("delta")
          .mode("overwrite")
          .option("partitionOverwriteMode", "dynamic")
          .save(sourceAndTable[1]);
      System.exit(0);
    }
  }

  @Test
  void aYearsFixAgainstOnePlainOverwrite(@TempDir Path folder) throws Exception {
    try (S3Bucket bucket = new S3Bucket()) {
      SparkSession spark = bucket.session();
      spark
          .sql(
              "SELECT date_add(DATE'2023-01-01', int(id % 365)) AS day, string(id % 3) AS country, id AS total FROM range(0, 3650, 1, 1)")
          .write()
          .format("delta")
          .partitionBy("day")
          .save(bucket.uri("raw/orders"));
      spark.read().format("delta").load(bucket.uri("raw/orders")).createOrReplaceTempView("orders");
      spark
          .sql(QUERY.formatted(1))
          .write()
          .format("delta")
          .partitionBy("day")
          .save(bucket.uri("plain/revenue"));
      Path file =
          Files.writeString(
              folder.resolve("revenue.conf"),
              """
          backfill {
            state = "%s"
            sources.orders { path = "%s", time-column = day }
            tables.revenue { path = "%s", partition-column = day, key = [day, country], sql = "%s" }
          }
          """
                  .formatted(
                      bucket.uri("warehouse/_backfill"),
                      bucket.uri("raw/orders"),
                      bucket.uri("warehouse/revenue"),
                      QUERY.formatted(2)));
      Backfill.load(spark, file.toString(), "tables.revenue.sql=\"" + QUERY.formatted(1) + "\"")
          .run(Request.builder().range("2023-01-01", "2023-12-31").build());

      List<String> run =
          List.of(
              "run", "--config", file.toString(), "--start", "2023-01-01", "--end", "2023-12-31");
      Map<String, List<Call>> calls = new LinkedHashMap<>();
      calls.put(
          "overwrite",
          requests(
              bucket,
              folder,
              PlainOverwrite.class,
              List.of(bucket.uri("raw/orders"), bucket.uri("plain/revenue"))));
      calls.put("backfill", requests(bucket, folder, Main.class, run));
      calls.put("rerun", requests(bucket, folder, Main.class, run));

      assertThat(spark.read().format("delta").load(bucket.uri("warehouse/revenue")).collectAsList())
          .hasSize(3 * 365)
          .containsExactlyInAnyOrderElementsOf(
              spark.read().format("delta").load(bucket.uri("plain/revenue")).collectAsList());
      print(calls);
    }
  }

  private static List<Call> requests(
      S3Bucket bucket, Path folder, Class<?> main, List<String> arguments) throws Exception {
    bucket.gateway().drain();
    try (Jvm driver = new Jvm(folder, bucket.sparkSettings(), main, arguments)) {
      assertThat(driver.exitCode()).as(driver::toString).isZero();
    }
    return bucket.gateway().drain();
  }

  private static void print(Map<String, List<Call>> calls) throws IOException {
    Path listings = Files.createDirectories(Path.of("target", "s3-requests"));
    StringBuilder table = new StringBuilder();
    for (Map.Entry<String, List<Call>> side : calls.entrySet()) {
      Files.write(
          listings.resolve(side.getKey() + ".txt"),
          side.getValue().stream().map(call -> kind(call) + " " + target(call)).toList());
      table.append(
          "%s: %d requests %s%n"
              .formatted(side.getKey(), side.getValue().size(), byKind(side.getValue())));
      side.getValue().stream()
          .collect(Collectors.groupingBy(S3RequestCount::place, TreeMap::new, Collectors.toList()))
          .forEach(
              (place, there) ->
                  table.append("  %-14s %5d %s%n".formatted(place, there.size(), byKind(there))));
    }
    System.out.print(table);
  }

  private static Map<String, Long> byKind(List<Call> calls) {
    return calls.stream()
        .collect(Collectors.groupingBy(S3RequestCount::kind, TreeMap::new, Collectors.counting()));
  }

  private static String kind(Call call) {
    if (call.target().contains("list-type=")) {
      return "LIST";
    }
    return call.hasHeader("x-amz-copy-source")
        ? "COPY"
        : call.target().contains("?delete") ? "DELETE" : call.method();
  }

  private static String place(Call call) {
    String target = target(call);
    if (target.contains("_backfill")) {
      return target.contains("/progress") ? "progress" : "other state";
    }
    String owner =
        target.contains("raw/orders") ? "source" : target.contains("/revenue") ? "table" : "other";
    return target.contains("_delta_log") ? owner + " log" : owner;
  }

  private static String target(Call call) {
    return URLDecoder.decode(call.target(), UTF_8);
  }
}
