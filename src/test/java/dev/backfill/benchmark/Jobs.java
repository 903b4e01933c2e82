package dev.backfill.benchmark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;

import dev.backfill.launch.TestSessions;
import dev.backfill.testing.Rows;
import java.time.LocalDate;
import java.util.List;
import java.util.stream.Stream;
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
      case "history" -> jobs.generateHistory();
      case "as-of" -> jobs.joinAsOf();
      case "move-customers" -> jobs.moveCustomers();
      case "customers" -> jobs.addCustomers(0, Snapshots.CUSTOMERS);
      case "add-customers" -> jobs.addCustomers(Snapshots.CUSTOMERS, 1000);
      case "move-customer" -> jobs.moveCustomer();
      case "project" -> jobs.overwriteProject();
      case "merge" -> jobs.merge();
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

  /**
   * A capture at one in the morning after each day, at which a hundredth of the customers has
   * moved.
   */
  private void generateHistory() {
    String capture = "TIMESTAMP '" + Workload.FIRST_DAY + " 01:00:00Z' + make_dt_interval(%s + 1)";
    Dataset<Row> versions =
        spark
            .range(Snapshots.CUSTOMERS)
            .selectExpr("id", "explode(sequence(CAST(id % 100 AS INT) - 100, 364, 100)) AS night")
            .where("night > -100")
            .selectExpr(
                "id",
                "concat('Customer ', id) AS name",
                "concat('R', pmod(xxhash64(id, night), 20)) AS region",
                capture.formatted("greatest(night, 0)") + " AS valid_from",
                "IF(night + 100 > 364, NULL, "
                    + capture.formatted("night + 100")
                    + ") AS valid_to");
    versions
        .where("valid_to IS NOT NULL")
        .repartitionByRange(Workload.DAYS, col("valid_to"))
        .write()
        .format("delta")
        .save(folder + "/customers");
    versions
        .where("valid_to IS NULL")
        .write()
        .format("delta")
        .mode("append")
        .save(folder + "/customers");
    versions
        .where("valid_to IS NULL")
        .drop("valid_from", "valid_to")
        .write()
        .format("delta")
        .save(folder + "/crm");
  }

  private void addCustomers(int first, int count) {
    spark
        .range(first, first + count)
        .selectExpr(
            "id",
            "concat('Customer ', id) AS name",
            "concat('R', pmod(xxhash64(id), 20)) AS region")
        .write()
        .format("delta")
        .mode("append")
        .save(folder + "/crm");
  }

  /** One who has orders on just six days. */
  private void moveCustomer() {
    long id =
        read("detail")
            .where("customer < 100000")
            .groupBy("customer")
            .agg(expr("count(DISTINCT day) AS days"))
            .where("days = 6")
            .agg(expr("min(customer)"))
            .first()
            .getLong(0);
    spark.sql("UPDATE delta.`%s/crm` SET region = 'moved' WHERE id = %d".formatted(folder, id));
  }

  /** Baseline H. */
  private void overwriteProject() {
    Stream.of("orders", "crm").forEach(source -> read(source).createOrReplaceTempView(source));
    Changes.queries(Changes.LABEL)
        .forEach(
            (table, sql) -> {
              spark
                  .sql(sql)
                  .write()
                  .format("delta")
                  .mode("overwrite")
                  .option("partitionOverwriteMode", "dynamic")
                  .save(folder + "/" + table);
              read(table).createOrReplaceTempView(table);
            });
  }

  private void joinAsOf() {
    read("customers").createOrReplaceTempView("customers");
    overwrite(
        Snapshots.BY_REGION.formatted(
            "total - refund",
            "AND valid_from <= %1$s AND (valid_to IS NULL OR valid_to > %1$s)"
                .formatted("timestamp_seconds(unix_date(day) * 86400L + 90000)")),
        Workload.FIRST_DAY,
        Workload.LAST_DAY);
  }

  private void moveCustomers() {
    read("crm")
        .withColumn("region", expr("IF(id % 100 = 7, 'moved', region)"))
        .write()
        .format("delta")
        .mode("overwrite")
        .save(folder + "/crm");
  }

  /** Closes the changed and the vanished keys, and opens the new versions, in one statement. */
  private void merge() {
    read("crm").createOrReplaceTempView("crm");
    read("customers").where("valid_to IS NULL").createOrReplaceTempView("valid");
    spark.sql(
        """
     MERGE INTO delta.`%s/customers` t
     USING (SELECT id AS closes, * FROM crm
            UNION ALL
            SELECT NULL, s.* FROM crm s JOIN valid v ON v.id = s.id WHERE NOT (v.name <=> s.name AND v.region <=> s.region)) s
     ON t.id = s.closes AND t.valid_to IS NULL
     WHEN MATCHED AND NOT (t.name <=> s.name AND t.region <=> s.region) THEN UPDATE SET valid_to = now()
     WHEN NOT MATCHED THEN INSERT (id, name, region, valid_from) VALUES (s.id, s.name, s.region, now())
     WHEN NOT MATCHED BY SOURCE AND t.valid_to IS NULL THEN UPDATE SET valid_to = now()
     """
            .formatted(folder));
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
