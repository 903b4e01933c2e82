package dev.backfill.benchmark;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.launch.TestSessions;
import dev.backfill.testing.Rows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;

/**
 * Times a year's fix on Iceberg against one hand-written Iceberg overwrite. docs/performance.md has
 * the method.
 */
public final class OnIceberg {
  private static final String CATALOG = "jdbc:sqlite:%s/catalog/tables.db";

  private OnIceberg() {}

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0], "iceberg-" + args[1]).toAbsolutePath();
    // A catalog names each table's current metadata, so putting it back puts the tables back.
    Bench bench = new Bench(folder, "6g", List.of("catalog", "state"));
    if (!bench.has("buggy")) {
      Files.createDirectories(folder.resolve("catalog"));
      bench.time(Job.class, List.of(folder.toString(), "generate", args[1]));
      bench.backfillOf(pipeline(folder, Workload.BUGGY));
      bench.save("buggy");
    }
    List<Double> statements = new ArrayList<>();
    List<Double> fixes = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      bench.restore("buggy");
      statements.add(bench.time(Job.class, List.of(folder.toString(), "statement")));
      String expected = rows(bench, folder);
      bench.restore("buggy");
      fixes.add(bench.backfillOf(pipeline(folder, Workload.FIXED)));
      assertThat(new ObjectMapper().readTree(bench.lastOutput()).findValuesAsText("outcome"))
          .filteredOn("written"::equals)
          .hasSize(Workload.DAYS);
      assertThat(rows(bench, folder)).hasSizeGreaterThan(Workload.DAYS).isEqualTo(expected);
      ratios.add(fixes.get(round) / statements.get(round));
    }
    System.out.printf(
        Locale.ROOT,
        "one overwrite %.1f s; the fix %.1f s; ratio %.2f (%.2f to %.2f)%n",
        Benchmark.median(statements),
        Benchmark.median(fixes),
        Benchmark.median(ratios),
        Collections.min(ratios),
        Collections.max(ratios));
  }

  private static String rows(Bench bench, Path folder) throws Exception {
    bench.time(Job.class, List.of(folder.toString(), "print"));
    return bench.lastOutput();
  }

  private static String pipeline(Path folder, String sql) {
    return Workload.pipeline(sql).replaceAll("path = (\\w+)", "table = lake.shop.$1")
        + "backfill.catalogs.lake { type = jdbc, uri = \"%s\", warehouse = lake }"
            .formatted(CATALOG.formatted(folder));
  }

  /** The hand-written jobs, each a process. */
  public static final class Job {
    private Job() {}

    public static void main(String[] args) throws Exception {
      SparkSession spark = TestSessions.asTheJobDoes();
      Map.of(
              "",
              SparkCatalog.class.getName(),
              ".type",
              "jdbc",
              ".uri",
              CATALOG.formatted(args[0]),
              ".warehouse",
              args[0] + "/lake")
          .forEach((key, value) -> spark.conf().set("spark.sql.catalog.lake" + key, value));
      Column year = col("day").between(Workload.FIRST_DAY, Workload.LAST_DAY);
      switch (args[1]) {
        case "generate" ->
            Workload.orders(spark, Long.parseLong(args[2]))
                .writeTo("lake.shop.orders")
                .partitionedBy(col("day"))
                .create();
        case "statement" -> {
          spark.table("lake.shop.orders").where(year).createOrReplaceTempView("orders");
          spark.sql(Workload.FIXED).writeTo("lake.shop.revenue").overwrite(year);
        }
        case "print" -> Rows.of(spark.table("lake.shop.revenue")).forEach(System.out::println);
        default -> throw new IllegalArgumentException(args[1]);
      }
      spark.stop();
      System.exit(0);
    }
  }
}
