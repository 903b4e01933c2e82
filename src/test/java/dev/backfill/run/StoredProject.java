package dev.backfill.run;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.backfill.api.Request;
import dev.backfill.api.Result;
import dev.backfill.event.Listener;
import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.progress.ProgressTable;
import dev.backfill.status.Overview;
import dev.backfill.testing.Home;
import dev.backfill.testing.Operator;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The whole product, on real tables and with the project's real queries. */
final class StoredProject implements Project {
  private final Path folder;
  private final Home home;
  private final ProgressTable progress;
  private final Map<String, Map<Integer, List<Long>>> rowsByVersion = new HashMap<>();
  private Warehouse warehouse;
  private Instant now;

  StoredProject(Path folder, Home home) {
    this.folder = folder;
    this.home = home;
    this.warehouse = new Warehouse(folder, home);
    FileAccess files = new FileAccess(SharedSpark.session().sparkContext().hadoopConfiguration());
    progress =
        new ProgressTable(
            SharedSpark.session(), files, warehouse.path("state"), Map.of(), Map.of());
    warehouse.append("rates", "SELECT 0L AS rate");
    warehouse.append("crm", "SELECT 1 AS id, 0L AS region");
  }

  @Override
  public void configure(Map<String, Integer> versions, String settings) {
    warehouse = new Warehouse(folder, home).set(Project.file(versions, warehouse::key, settings));
  }

  @Override
  public void setTime(Instant time) {
    now = time;
  }

  @Override
  public void add(String source, List<Sale> sales) {
    warehouse.append(
        source,
        sales.stream()
            .map(sale -> "(TIMESTAMP '%s', %dL)".formatted(sale.at(), sale.amount()))
            .collect(joining(", ", "SELECT * FROM VALUES ", " AS t(at, amount)")));
  }

  @Override
  public void deleteBefore(String source, Instant time) {
    warehouse.query("DELETE FROM @%s WHERE at < TIMESTAMP '%s'".formatted(source, time));
  }

  @Override
  public void setRate(long rate) {
    warehouse.query("INSERT OVERWRITE @rates VALUES (%dL)".formatted(rate));
  }

  private Operator operator(String user, Listener listener) {
    return warehouse
        .copy()
        .clock(Clock.fixed(now, ZoneOffset.UTC))
        .user(user)
        .listener(listener)
        .engine();
  }

  @Override
  public Result run(Request request, Listener listener) {
    return operator("tester", listener).run(request);
  }

  @Override
  public Result resume(String id, Listener listener) {
    return operator("tester", listener).resume(id);
  }

  @Override
  public void approve(String id, String user) {
    operator(user, Listener.SILENT).approve(id);
  }

  @Override
  public Result publish(String id, Listener listener) {
    return operator("tester", listener).publish(id);
  }

  @Override
  public Result undo(String id, boolean force, Listener listener) {
    return operator("tester", listener).undo(id, force, null);
  }

  @Override
  public void cancel(String id) {
    operator("tester", Listener.SILENT).cancel(id);
  }

  @Override
  public Map<Integer, List<Long>> rows(String table) {
    if (ledger().backfills().isEmpty()) {
      return Map.of();
    }
    String day = table.matches("lifetime|factor") ? "0" : "datediff(day, DATE '2023-12-31')";
    return rowsByVersion.computeIfAbsent(
        table + warehouse.version(table),
        key ->
            warehouse
                .query("SELECT %s, total, trace, version FROM @%s".formatted(day, table))
                .collectAsList()
                .stream()
                .collect(
                    toMap(
                        row -> row.getInt(0),
                        row -> List.of(row.getLong(1), row.getLong(2), row.getLong(3)))));
  }

  @Override
  public List<Overview.Coverage> status() {
    return operator("tester", Listener.SILENT).status(List.of()).tables();
  }

  @Override
  public Ledger ledger() {
    return progress.ledger();
  }

  @Override
  public void setRegion(long region) {
    warehouse.query("INSERT OVERWRITE @crm VALUES (1, %dL)".formatted(region));
  }

  @Override
  public List<Version> customers() {
    return warehouse
        .query("SELECT region, valid_from, valid_to FROM @customers ORDER BY 2")
        .collectAsList()
        .stream()
        .map(
            row ->
                new Version(
                    row.getLong(0), row.getInstant(1), row.isNullAt(2) ? null : row.getInstant(2)))
        .toList();
  }
}
