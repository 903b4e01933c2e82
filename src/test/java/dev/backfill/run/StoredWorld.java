package dev.backfill.run;

import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.testing.Home;
import dev.backfill.testing.Operator;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Upkeep;
import dev.backfill.testing.Warehouse;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;

/**
 * The whole product on real tables, with real VACUUM or expiry. A commit fails by {@code
 * appendOnly}, or by a compression that Iceberg does not know.
 */
final class StoredWorld implements World {
  private final Path folder;
  private final Home home;
  private final Warehouse warehouse;
  private final ProgressTable progress;
  private final Map<String, Map<Integer, List<Long>>> rowsByVersion = new HashMap<>();
  private final Map<Path, List<Long>> rowsByBackup = new HashMap<>();
  private final Set<String> jammed = new HashSet<>();

  StoredWorld(Path folder, Home home) {
    this.home = home;
    this.folder = folder;
    warehouse =
        Warehouse.withOrders(folder, home, "01-01=10", "01-02=20", "01-03=30")
            .set("vars.v = 0")
            .sql("SELECT day, CAST(:v * 100 + day(day) AS BIGINT) AS total FROM orders");
    warehouse.append("revenue", Warehouse.totals("01-01=1", "01-02=2", "01-03=3"), "day");
    warehouse.append("sandbox", Warehouse.totals("01-01=1", "01-02=2", "01-03=3"));
    FileAccess files = new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration());
    progress =
        new ProgressTable(
            SharedSpark.session(), files, warehouse.path("state"), Map.of(), Map.of());
  }

  private Operator at(String table, Listener listener) {
    return (table == null
            ? warehouse.with()
            : warehouse.with("tables.revenue." + warehouse.key(table)))
        .listener(listener)
        .engine();
  }

  @Override
  public Completion run(Run run, Listener listener) {
    String version = "vars.v=" + run.version();
    Operator operator =
        (run.table().equals("revenue")
                ? warehouse.with(version)
                : warehouse.with(version, "tables.revenue." + warehouse.key("sandbox")))
            .listener(listener)
            .engine();
    return operator.service().run(operator.caller(), run.request());
  }

  @Override
  public Completion resume(String id, String table, Listener listener) {
    Operator operator = at(table, listener);
    return operator.service().resume(operator.caller(), id, request -> request, null);
  }

  @Override
  public Completion publish(String id, String table, Listener listener) {
    Operator operator = at(table, listener);
    return operator.service().publish(operator.caller(), id, null, false);
  }

  @Override
  public Completion undo(String id, boolean force, String table, Listener listener) {
    Operator operator = at(table, listener);
    return operator.service().undo(operator.caller(), id, force, null, false);
  }

  @Override
  public void cancel(String id) {
    warehouse.engine().cancel(id);
  }

  @Override
  public void clean() {
    warehouse.engine().clean(Duration.ZERO);
  }

  @Override
  public boolean vacuum(String table, boolean mayExpireHistory) {
    if (home != Home.ICEBERG || mayExpireHistory) {
      Upkeep.dropOldFiles(warehouse, home, table);
    }
    return home == Home.ICEBERG && mayExpireHistory;
  }

  @Override
  public void appendAsAnotherJob(String table, int day, long row) {
    boolean isJammed = home == Home.ICEBERG && jammed.contains(table);
    if (isJammed) {
      failNextCommit(table, Fault.REJECTED);
    }
    warehouse.query("INSERT INTO @%s VALUES (DATE '2024-01-0%d', %d)".formatted(table, day, row));
    if (isJammed) {
      failNextCommit(table, Fault.REJECTED);
    }
  }

  /** Each call turns the fault on or off. */
  @Override
  public void failNextCommit(String table, Fault fault) {
    boolean jam = jammed.add(table) || !jammed.remove(table);
    warehouse.query(
        "ALTER TABLE @%s SET TBLPROPERTIES (%s)"
            .formatted(
                table,
                home == Home.ICEBERG
                    ? "'write.manifest.compression-codec' = '%s'"
                        .formatted(jam ? "none-such" : "gzip")
                    : "'delta.appendOnly' = '%s'".formatted(jam)));
  }

  @Override
  public void mendFaults() {
    List.copyOf(jammed).forEach(table -> failNextCommit(table, Fault.REJECTED));
  }

  @Override
  public Map<Integer, List<Long>> rows(String table) {
    return rowsByVersion.computeIfAbsent(
        table + warehouse.version(table),
        key -> {
          List<Row> all = warehouse.query("SELECT day(day), total FROM @" + table).collectAsList();
          return DAYS.stream()
              .collect(
                  Collectors.toMap(
                      day -> day,
                      day ->
                          all.stream()
                              .filter(row -> row.getInt(0) == day)
                              .map(row -> row.getLong(1))
                              .sorted()
                              .toList()));
        });
  }

  @Override
  public Map<String, Set<Long>> backedUp() {
    Map<String, Set<Long>> rows = new HashMap<>();
    File backups = folder.resolve("state/backups").toFile();
    for (File record :
        backups.exists()
            ? FileUtils.listFiles(backups, new String[] {"json"}, true)
            : List.<File>of()) {
      Path saved = Path.of(record.getPath().replace(".json", ""));
      rows.computeIfAbsent(record.getParentFile().getParentFile().getName(), id -> new HashSet<>())
          .addAll(
              rowsByBackup.computeIfAbsent(
                  saved,
                  path ->
                      SharedSpark.session()
                          .read()
                          .schema("total BIGINT")
                          .parquet(path.toString())
                          .as(Encoders.LONG())
                          .collectAsList()));
    }
    return rows;
  }

  @Override
  public Ledger ledger() {
    return progress.ledger();
  }
}
