package dev.backfill.table.delta;

import static dev.backfill.testing.Warehouse.days;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.io.FileAccess;
import dev.backfill.launch.Sessions;
import dev.backfill.testing.GovernedCatalog;
import dev.backfill.testing.GovernedFileSystem;
import dev.backfill.testing.Home;
import dev.backfill.testing.Rows;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.TimeColumn;
import dev.backfill.time.Window;
import io.delta.storage.LocalLogStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What catalogs and log stores do in other places, by their makers' documents. */
class PlatformsTest {
  @TempDir Path folder;

  /** The job knows that plug-in by its package's name. */
  @SuppressWarnings("IdentifierName")
  public static final class unitycatalog
      extends org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog {}

  /** As DynamoDB's: a commit may be decided, and its file be written only by the next listing. */
  public static final class RepairingStore extends LocalLogStore {
    public RepairingStore(Configuration hadoop) {
      super(hadoop);
    }

    @Override
    public Iterator<FileStatus> listFrom(org.apache.hadoop.fs.Path path, Configuration hadoop)
        throws IOException {
      Path log = Path.of(path.getParent().toUri());
      if (Files.exists(log.resolve("decided"))) {
        Files.move(log.resolve("decided"), log.resolve("00000000000000000001.json"));
      }
      return super.listFrom(path, hadoop);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark.delta.logStore.class", "delta.logStore.file.impl"})
  void aLogIsListedByItsStoreUnderEitherFormOfTheKey(String key) throws IOException {
    Path log = Files.createDirectories(folder.resolve("_delta_log"));
    Files.writeString(log.resolve("00000000000000000000.json"), "{}");
    Files.writeString(log.resolve("decided"), "{}");
    Configuration hadoop = new Configuration();
    assertThat(new CommitLog(new FileAccess(hadoop), folder.toString()).latestVersion()).isZero();

    hadoop.set(key, RepairingStore.class.getName());
    assertThat(new CommitLog(new FileAccess(hadoop), folder.toString()).latestVersion()).isOne();
    assertThat(new CommitLog(new FileAccess(hadoop), folder + "/none").latestVersion())
        .isEqualTo(-1);
    Properties system = new Properties();
    system.put(
        key.startsWith("spark.") ? key : "spark.hadoop." + key, RepairingStore.class.getName());
    assertThat(Sessions.earlySettings(system)).as("no answer without Spark").isEmpty();
  }

  @Test
  void aLongHistoryIsReadOnlyUpToALimitAndItsStampIsRenewed() throws IOException {
    Path log = Files.createDirectories(folder.resolve("_delta_log"));
    for (int version = 0; version <= 1_200; version++) {
      Files.writeString(
          log.resolve("%020d.json".formatted(version)),
          "{\"add\":{\"partitionValues\":{\"day\":\"2024-01-0%d\"}}}"
              .formatted(version == 700 ? 2 : 1));
    }
    AtomicInteger reads = new AtomicInteger();
    CommitLog commits =
        new CommitLog(
            new FileAccess(
                path -> {
                  reads.incrementAndGet();
                  return path.getFileSystem(new Configuration(false));
                }),
            folder.toString());
    TimeColumn day = new TimeColumn(List.of("day"), TimeColumn.Kind.DATE, null, ZoneOffset.UTC);
    Window second =
        new Window(Instant.parse("2024-01-02T00:00:00Z"), Instant.parse("2024-01-03T00:00:00Z"));
    LogChanges changes = new LogChanges(commits, 1_200, day, version -> Optional.empty());
    assertThat(changes.touch(commits.stamp(700), second)).isFalse();
    assertThat(changes.touch(commits.stamp(699), second)).isTrue();
    assertThat(List.of(100, 700))
        .map(version -> changes.outdate(commits.stamp(version), second))
        .containsExactly(true, false);

    String first = commits.stamp(0);
    reads.set(0);
    assertThat(
            new LogChanges(commits, 60_000, day, version -> Optional.empty()).touch(first, second))
        .isTrue();
    assertThat(reads).hasValue(0);
  }

  @Tag("long")
  @Test
  void aSourceThatCommitsFasterThanItsHistoryAnswersIsPlannedAllTheSame() {
    Warehouse warehouse = Warehouse.withOrders(folder, Home.DELTA_BY_NAME, "01-01=10");
    CatalogHistory history = new CatalogHistory(SharedSpark.session(), warehouse.name("orders"));
    warehouse.addOrders("01-02=1");
    assertThat(history.latestVersion()).isOne();
    AtomicInteger questions = new AtomicInteger();
    GovernedCatalog.whenLoading(
        warehouse.name("orders"),
        () -> {
          assertThat(questions.incrementAndGet()).isLessThan(10);
          Stream.of("01-02=1", "01-02=2").forEach(warehouse::addOrders);
        },
        () -> assertThat(history.stamp(0)).startsWith("0:"));
    assertThat(questions).hasPositiveValue();
  }

  @Tag("long")
  @Test
  void aSourceWithARowFilterIsReadByNameAndComparedByItsRows() {
    Warehouse warehouse = Warehouse.withOrders(folder, Home.DELTA_BY_NAME, "01-01=10", "01-02=20");
    GovernedCatalog.denyTimeTravel(warehouse.name("orders"));
    warehouse.run(days("01-01", "01-02").id("first"));
    assertThat(warehouse.engine().describe("first").tables().get(0).inputVersions())
        .containsEntry("orders", "as it was during the run");
    warehouse.addOrders("01-02=5");
    assertThat(Rows.work(warehouse.run(days("01-01", "01-02"))))
        .containsExactly("01-02 written input-changed");
  }

  @Tag("long")
  @Test
  void aMetastoreMayHoldTheOnlyKeyToItsTablesFiles() {
    Warehouse warehouse = Warehouse.withOrders(folder, Home.DELTA_BY_NAME, "01-01=10");
    warehouse.append("revenue", Warehouse.totals("01-01=1"));
    for (String table : List.of("sources.orders", "tables.revenue")) {
      warehouse.set(
          table
              + ".table = "
              + warehouse
                  .name(table.substring(table.indexOf('.') + 1))
                  .replace("governed.", "spark_catalog."));
    }
    warehouse.rows("revenue");
    warehouse.run(days("01-01", "01-01"));
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=10");
    assertThat(GovernedFileSystem.deniedIn(folder.toString())).as("it tried the path").isNotEmpty();
  }

  @Tag("long")
  @Test
  void uniFormByPathAndANewTableInUnityCatalogAreRefused() throws IOException {
    Warehouse warehouse = Warehouse.threeDaysAdopted(folder);
    Path commit = folder.resolve("revenue/_delta_log/00000000000000000000.json");
    Files.writeString(
        commit.resolveSibling("00000000000000000001.json"),
        Files.readAllLines(commit).stream()
            .filter(line -> line.startsWith("{\"metaData"))
            .findFirst()
            .orElseThrow()
            .replace(
                "\"configuration\":{}",
                "\"configuration\":{\"delta.universalFormat.enabledFormats\":\"iceberg\"}"));
    assertThatThrownBy(() -> warehouse.plan(days("01-01", "01-01")))
        .hasMessageContainingAll("UniForm", "give its name");

    SparkSession spark = SharedSpark.session().newSession();
    spark.conf().set("spark.sql.catalog.main", unitycatalog.class.getName());
    spark.conf().set("spark.sql.catalog.main.url", "jdbc:h2:mem:unity");
    assertThatThrownBy(
            () ->
                warehouse
                    .with("tables.revenue.table=main.shop.revenue")
                    .session(spark)
                    .plan(days("01-01", "01-01")))
        .hasMessageContainingAll("create it first", "catalogManaged");
  }
}
