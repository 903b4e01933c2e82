package dev.backfill.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.time.Grain;
import dev.backfill.time.Reach;
import java.io.FileNotFoundException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PipelineLoaderTest {
  private static final String FILE = "/my work/conf/p.conf";
  private static final String SMALLEST =
      """
      backfill {
        state = "../warehouse/_backfill"
        sources.orders { path = "data/orders", time-column = ordered_at }
        tables.revenue {
          path = "../warehouse/revenue"
          partition-column = order_date
          sql = "SELECT :vat, :code FROM orders"
        }
      }
      """;

  private final Map<String, String> files = new HashMap<>();
  private final Map<String, String> environment = new HashMap<>();

  private Pipeline loadAt(String location, String... overrides) {
    return PipelineLoader.load(
        location,
        uri ->
            Optional.ofNullable(files.get(uri))
                .orElseThrow(() -> new UncheckedIOException(new FileNotFoundException(uri))),
        List.of(overrides),
        environment);
  }

  private Pipeline load(String text, String... overrides) {
    files.put(FILE, text);
    return loadAt(FILE, overrides);
  }

  private String refusal(String text, String... overrides) {
    BackfillException error =
        catchThrowableOfType(BackfillException.class, () -> load(text, overrides));
    assertThat(error).as("a refusal").isNotNull();
    assertThat(error.status()).isEqualTo(Status.REFUSED);
    return error.getMessage();
  }

  @Test
  void defaultsArePinned() {
    assertThat(load(SMALLEST))
        .isEqualTo(
            new Pipeline(
                FILE,
                ZoneId.of("UTC"),
                "/my work/warehouse/_backfill",
                Map.of(),
                null,
                Map.of(),
                Map.of(
                    "orders",
                    new SourceSpec(
                        "orders",
                        "delta",
                        new Location("/my work/conf/data/orders", null),
                        null,
                        List.of("ordered_at"),
                        null,
                        null,
                        null,
                        Map.of(),
                        null,
                        null,
                        2)),
                Map.of(),
                Map.of(),
                Map.of(
                    "revenue",
                    new TableSpec(
                        "revenue",
                        new Location("/my work/warehouse/revenue", null),
                        "order_date",
                        null,
                        Grain.DAY,
                        new Logic("SELECT :vat, :code FROM orders", FILE, 7, null),
                        List.of(),
                        null,
                        Map.of(),
                        SchemaChanges.REFUSE,
                        TableSpec.LATE_ROWS,
                        new Checks(List.of(), List.of(), Map.of(), 0, Map.of(), Map.of()),
                        false,
                        false,
                        true,
                        null,
                        null,
                        new Figures(List.of(), List.of()),
                        Approval.NONE,
                        null,
                        null)),
                Map.of(),
                Map.of(),
                new ConsoleSpec(null, null, List.of(), List.of()),
                false,
                null,
                "/my work/warehouse/_backfill"));
  }

  @Test
  void everyKeyIsReadAsPeopleTypeIt() {
    files.put("/my work/conf/sql/r.sql", "\uFEFFSELECT 1;");
    Pipeline pipeline =
        load(
            "\uFEFF"
                + """
        backfill {
          Time-Zone = america/new_york
          state = s
          vars { vat = 0.20, days = 7, live = true, region = EU, zip = 01234, text = "5" }
          sources {
            Orders {
              format = CSV, path = o, schema = "a INT", time-column = [year, month], retention = 400 Days, Arrives-Within = 6H
              date-order = Day-First, decimal-separator = ",", options { sep = "\\t", a.b = 1 }
            }
            db { format = jdbc, table = t, max-connections = 5, options.URL = "jdbc:h2:mem:" }
          }
          tables {
            Zeta {
              table = "c.d.z", partition-column = d, partition-format = yyyyMMdd, grain = WEEK, sql-file = sql/r.sql
              key = "d, country", first-partition = 2024-1-5, reads.ORDERS { before = 6d, after = ALL }
              schema-changes = Add-Columns, rolling = 5, description = Weekly, backup = No, allow-nondeterministic = TRUE, allow-empty = on, schema = "d INT"
              checks { not-null = [total], max-change { total = 20% }, min-rows = 1, accepted-values.zip = [007, web], sql.No-Gaps = "SELECT 2" }
            }
            alpha { path = a, partition-column = d, class = com.acme.Alpha }
          }
        }
        """
                    .replace("\n", "\r\n"));

    assertThat(pipeline.zone()).isEqualTo(ZoneId.of("America/New_York"));
    assertThat(pipeline.vars())
        .isEqualTo(
            Map.of(
                "vat",
                new BigDecimal("0.20"),
                "days",
                7L,
                "live",
                true,
                "region",
                "EU",
                "zip",
                "01234",
                "text",
                "5"));
    assertThat(pipeline.sources().get("orders"))
        .isEqualTo(
            new SourceSpec(
                "orders",
                "csv",
                new Location("/my work/conf/o", null),
                "a INT",
                List.of("year", "month"),
                null,
                new Reach(400, ChronoUnit.DAYS),
                new Reach(6, ChronoUnit.HOURS),
                Map.of("sep", "\t", "a.b", "1"),
                "day-first",
                ',',
                2));
    assertThat(pipeline.sources().get("db").maxConnections()).isEqualTo(5);
    assertThat(pipeline.tables().keySet()).containsExactly("zeta", "alpha");
    assertThat(pipeline.tables().get("alpha").logic().className()).isEqualTo("com.acme.Alpha");
    assertThat(pipeline.tables().get("zeta"))
        .isEqualTo(
            new TableSpec(
                "zeta",
                new Location(null, "c.d.z"),
                "d",
                "yyyyMMdd",
                Grain.WEEK,
                new Logic("SELECT 1;", "/my work/conf/sql/r.sql", 1, null),
                List.of("d", "country"),
                Instant.parse("2024-01-05T05:00:00Z"),
                Map.of("orders", new Reads(new Reach(6, ChronoUnit.DAYS), Reach.ALL)),
                SchemaChanges.ADD_COLUMNS,
                5,
                new Checks(
                    List.of("total"),
                    List.of(),
                    Map.of("total", new BigDecimal("0.20")),
                    1,
                    Map.of("zip", List.of("007", "web")),
                    Map.of("no-gaps", new Logic("SELECT 2", FILE, 17, null))),
                true,
                true,
                false,
                "d INT",
                "Weekly",
                new Figures(List.of(), List.of()),
                Approval.NONE,
                null,
                null));
  }

  @Test
  void sqlInTripleQuotesKnowsItsFirstLine() {
    Logic logic =
        load(SMALLEST.replace(
                "\"SELECT :vat, :code FROM orders\"", "\"\"\"\n SELECT 1\n FROM orders\n\"\"\""))
            .tables()
            .get("revenue")
            .logic();
    assertThat(logic).isEqualTo(new Logic("\n SELECT 1\n FROM orders\n", FILE, 7, null));
  }

  @Test
  void pathsAndIncludesStartAtTheFolderOfARemoteFile() {
    files.put(
        "s3a://bucket/my conf/p.conf",
        "include \"shared/base\"\nbackfill.sources.fx.path = \"hdfs://nn:8020/fx/\"");
    files.put("s3a://bucket/my conf/shared/base.conf", "include \"../smallest.conf\"");
    files.put("s3a://bucket/my conf/smallest.conf", SMALLEST);
    Pipeline pipeline = loadAt("s3a://bucket/my conf/p.conf");
    assertThat(pipeline.state()).isEqualTo("s3a://bucket/warehouse/_backfill");
    assertThat(pipeline.sources().get("orders").location().path())
        .isEqualTo("s3a://bucket/my conf/data/orders");
    assertThat(pipeline.sources().get("fx").location().path()).isEqualTo("hdfs://nn:8020/fx");
    assertThat(pipeline.tables().get("revenue").logic().origin())
        .isEqualTo("s3a://bucket/my conf/smallest.conf");
  }

  @Test
  void aMissingOrCircularIncludeIsRefused() {
    assertThat(refusal(SMALLEST + "include \"dev.conf\""))
        .contains("/my work/conf/dev.conf", "no such file");
    assertThat(refusal(SMALLEST + "include \"p.conf\"")).contains("includes itself");
  }

  @Test
  void aFileOrAnOverrideThatIsNestedTooDeeplyIsRefusedWithTheLimit() {
    for (int depth : List.of(101, 20_000)) {
      String list = "[".repeat(depth) + "]".repeat(depth);
      assertThat(
              List.of(
                  refusal(SMALLEST + "x = " + list),
                  refusal(SMALLEST + "x { ".repeat(depth) + "}".repeat(depth)),
                  refusal(SMALLEST + "x.".repeat(depth) + "x = 1"),
                  refusal(SMALLEST, "vars.vat=" + list)))
          .allMatch(
              message -> message.contains("nested too deeply") && message.contains("100 levels"));
    }
    assertThat(load(SMALLEST + "x.".repeat(99) + "x = 1").tables()).containsKey("revenue");
  }

  @Test
  void aChainOfThousandsOfSubstitutionsOrIncludesIsRefusedToo() {
    StringBuilder chain = new StringBuilder(SMALLEST + "a5000 = 1\n");
    for (int n = 0; n < 5_000; n++) {
      chain.append("a%d = ${a%d}\n".formatted(n, n + 1));
      files.put("/my work/conf/f" + n + ".conf", "include \"f" + (n + 1) + "\"");
    }
    assertThat(refusal(chain.toString())).contains("nested too deeply");
    assertThat(refusal(SMALLEST + "include \"f0\"")).contains("nested too deeply");
  }

  @Test
  void theEnvironmentIsTheGivenOneAndAnEmptyVariableIsUnset() {
    String text =
        SMALLEST
            + "root = here\nroot = ${?ROOT}\nbackfill { state = ${root}\"/state\", vars.vat = ${?VAT}, vars.path = ${?PATH} }";
    environment.put("ROOT", "");
    assertThat(load(text).state()).isEqualTo("/my work/conf/here/state");
    environment.putAll(Map.of("ROOT", "s3://lake", "VAT", "0.10"));
    assertThat(load(text).state()).isEqualTo("s3://lake/state");
    assertThat(load(text).vars()).isEqualTo(Map.of("vat", new BigDecimal("0.10")));
    assertThat(refusal(SMALLEST + "backfill.state = ${NOWHERE}"))
        .contains("p.conf:10", "${NOWHERE}");
  }

  @Test
  void overridesNeedNoQuotesAndIgnoreLetterCase() {
    files.put("/sql/fixed.sql", "SELECT :vat, :code");
    Pipeline pipeline =
        load(
            SMALLEST
                + "backfill.vars.code = EU\nbackfill.tables.a { path = a, partition-column = d, sql = x }",
            "state=s3://lake/my state",
            "tables.Revenue.GRAIN=month",
            "backfill.vars.vat=0.210",
            "vars.code=44",
            "tables.revenue.key=[a, b]",
            "tables.revenue.sql-file=/sql/fixed.sql",
            "tables.revenue.first-partition = 2024-1-5",
            "sources.orders.time-column=null");
    TableSpec revenue = pipeline.tables().get("revenue");
    assertThat(pipeline.state()).isEqualTo("s3://lake/my state");
    assertThat(pipeline.vars()).isEqualTo(Map.of("vat", new BigDecimal("0.210"), "code", "44"));
    assertThat(pipeline.tables().keySet()).containsExactly("revenue", "a");
    assertThat(pipeline.sources().get("orders").timeColumns()).isEmpty();
    assertThat(revenue.grain()).isEqualTo(Grain.MONTH);
    assertThat(revenue.key()).containsExactly("a", "b");
    assertThat(revenue.logic().origin()).isEqualTo("/sql/fixed.sql");
    assertThat(revenue.firstPartition()).isEqualTo("2024-01-05T00:00:00Z");
  }

  @Test
  void allFaultsComeAtOnceWithTheirLines() {
    assertThat(
            refusal(
                SMALLEST
                    .replace("time-column", "time_colum")
                    .replace("partition-column = order_date", "grain = daily"),
                "tables.revenue.rolling=many"))
        .contains(
            "4 things are wrong",
            "p.conf:3: sources.orders.time_colum is not a known key; the nearest is time-column.",
            "p.conf:4: tables.revenue.partition-column is missing",
            "p.conf:6: tables.revenue.grain is 'daily', but must be one of hour, day,",
            "--set: tables.revenue.rolling is 'many'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      tables.b { path = "file:///my work/warehouse/revenue/", partition-column = d, sql = x } | overlaps the table revenue
      tables.b { path = "../warehouse/revenue/b", partition-column = d, sql = x }             | overlaps the table revenue
      tables.revenue.path = data                                    | overlaps the source orders
      state = "../warehouse"                                        | overlaps the state
      tables.Revenue.path = b                                       | is given twice
      sources.revenue.path = r                                      | has the name of a source
      tables."../x" { path = x, partition-column = d, sql = x }     | needs a name of up to 100
      tables.revenue.checks.sql.Not-Null = "SELECT 1"               | name of a built-in check
      tables.revenue.checks.max-change.total = 0.2                  | must be a percentage
      tables.revenue.reads.order.before = 1d                        | the nearest is orders
      tables.revenue.reads.orders.before = 3m                       | must be a duration
      tables.revenue.first-partition = 03/04/2024                   | year first
      tables.revenue.partition-format = YYYYMMdd                    | needs the year as yyyy
      tables.revenue.class = com.acme.X                             | cannot be given beside sql
      tables.revenue { sql = null, sql-file = gone.sql }            | gone.sql, which cannot be read: there is no such file
      sources.orders.format = csv                                   | sources.orders.schema is missing
      sources.db { format = jdbc, table = t }                       | needs a url
      sources.db { format = jdbc, options.url = "jdbc:x" }          | exactly one of table
      vars.window_start = 1                                         | built-in parameter
      time-zone = Mars/Olympus                                      | must be a zone
      state = s3://bucket/state                                     | in double quotes
      """)
  void aFaultIsNamedWithItsLine(String line, String expected) {
    assertThat(refusal(SMALLEST + "backfill." + line)).contains("p.conf:", expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "state=|has no value",
        "state|takes key=value",
        "vars.vta=0.21|no query uses :vta",
        "tables.revenue.key=[a|cannot be read",
        "stat=x|the nearest is state"
      })
  void aFaultyOverrideIsRefused(String override, String expected) {
    assertThat(refusal(SMALLEST, override)).contains("--set: ", expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "notify.webhook = \"hooks.example/hunter2\"",
        "notify = \"https://hooks.example/hunter2\"",
        "sources.orders.options.password = [hunter2]",
        "sources.orders.options.password = a,hunter2\n",
        "sources.orders.options.password = hunter2@x",
        "sources.orders.options.password = \"hunter2\" [x]",
        "sources.orders.options.password = \"hunter2\\q\"",
        "sources.orders.options.password = \"hunter2\nx\"",
        "sources.db { format = jdbc, table = t, options.url = \"postgres://u:hunter2@db/x\" }"
      })
  void anErrorNeverEchoesASecret(String line) {
    assertThat(refusal(SMALLEST + "backfill." + line)).doesNotContain("hunter2");
  }

  @Test
  void redactionHidesOptionsUrlPasswordsAndTheWebhook() {
    Pipeline pipeline =
        load(
            SMALLEST
                + """
        backfill.notify.webhook = "https://hooks.example/services/T0/B0/xyz"
        backfill.sources.a { format = jdbc, table = t, options { url = "jdbc:postgresql://db/shop?user=ann&password=in-the-url&ssl=true", accessToken = tok } }
        backfill.sources.b { format = jdbc, table = t, options.url = "jdbc:mysql://ann:user-info@db/shop" }
        backfill.sources.c { format = jdbc, table = t, options.url = "jdbc:oracle:thin:ann/tiger@db:1521/shop" }
        """);
    assertThat(
            pipeline.redact(
                "in-the-url, user-info, tiger, tok in stock, POST /services/T0/B0/xyz, https://hooks.example/services/T0/B0/xyz"))
        .isEqualTo("***, ***, ***, *** in stock, POST ***, ***");
    assertThat(
            pipeline.redact("No driver for jdbc:sqlserver://db:1433;user=ann;password=other;x=1"))
        .isEqualTo("No driver for jdbc:sqlserver://db:1433;user=ann;password=***;x=1");
  }
}
