package dev.backfill.benchmark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.launch.TestSessions;
import dev.backfill.testing.Rows;
import java.time.LocalDate;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The benchmark's Spark jobs other than backfill itself. Each is a process, with the session that
 * backfill would create.
 */
public final class Jobs {
  private final SparkSession spark = TestSessions.asTheJobDoes();
  private final String folder;

  private Jobs(String folder) {
    this.folder = folder;
  }

  public static void main(String[] args) {
    Jobs jobs = new Jobs(args[1]);
    switch (args[0]) {
      case "generate" -> jobs.generate(Long.parseLong(args[2]));
      case "statement" -> jobs.statement();
      case "seven-days" ->
          jobs.overwrite(Workload.SEVEN_DAYS_BY_HAND, Workload.FIRST_DAY, Workload.LAST_DAY);
      case "one-day" -> jobs.overwrite(Workload.FIRST_DAY, Workload.FIRST_DAY);
      case "loop" -> jobs.loop(Integer.parseInt(args[2]));
      case "newest" ->
          jobs.overwrite(Workload.newest(Workload.FIXED), Workload.FIRST_DAY, Workload.LAST_DAY);
      case "new-versions" -> jobs.addVersions(args[2], args[3]);
      case "late-row" -> jobs.addLateRow();
      case "compare" -> jobs.compare(List.of(args).subList(2, args.length));
      default -> throw new IllegalArgumentException(args[0]);
    }
    jobs.spark.stop();
    System.exit(0);
  }

  private void generate(long rows) {
    Workload.orders(spark, rows)
        .write()
        .format("delta")
        .partitionBy("day")
        .save(folder + "/orders");
  }

  private void addLateRow() {
    read("orders")
        .where("day = '2023-05-17' AND status = 'paid'")
        .limit(1)
        .write()
        .format("delta")
        .mode("append")
        .save(folder + "/orders");
  }

  /** Some orders again, so many days later. */
  private void addVersions(String which, String days) {
    read("orders")
        .where(which)
        .withColumn("day", expr("date_add(day, " + days + ")"))
        .repartition(col("day"))
        .write()
        .format("delta")
        .mode("append")
        .save(folder + "/orders");
  }

  /** Baseline A. */
  private void statement() {
    overwrite(Workload.FIRST_DAY, Workload.LAST_DAY);
  }

  /** Baseline B. Prints when each day ended, in milliseconds since the JVM began. */
  private void loop(int days) {
    record(Workload.FIRST_DAY.minusDays(1), "success");
    for (LocalDate day :
        Workload.FIRST_DAY.datesUntil(Workload.FIRST_DAY.plusDays(days)).toList()) {
      if (read("loop-progress").where("status = 'success' AND day = '" + day + "'").isEmpty()) {
        record(day, "pending");
        overwrite(day, day);
        record(day, "success");
      }
      System.out.println(java.lang.management.ManagementFactory.getRuntimeMXBean().getUptime());
    }
  }

  private void record(LocalDate day, String status) {
    spark
        .range(0, 1, 1, 1)
        .select(lit(day).as("day"), lit(status).as("status"))
        .write()
        .format("delta")
        .mode("append")
        .save(folder + "/loop-progress");
  }

  private void overwrite(LocalDate first, LocalDate last) {
    overwrite(Workload.FIXED, first, last);
  }

  private void overwrite(String sql, LocalDate first, LocalDate last) {
    read("orders").where(col("day").between(first, last)).createOrReplaceTempView("orders");
    spark
        .sql(sql)
        .write()
        .format("delta")
        .mode("overwrite")
        .option("partitionOverwriteMode", "dynamic")
        .save(folder + "/revenue");
  }

  /** Takes pairs of tables. */
  private void compare(List<String> tables) {
    for (int i = 0; i < tables.size(); i += 2) {
      List<String> expected = Rows.of(read(tables.get(i)));
      if (expected.size() < Workload.DAYS || !expected.equals(Rows.of(read(tables.get(i + 1))))) {
        throw new IllegalStateException(tables.get(i) + " and " + tables.get(i + 1) + " differ.");
      }
    }
  }

  private Dataset<Row> read(String table) {
    return spark.read().format("delta").load(folder + "/" + table);
  }
}
