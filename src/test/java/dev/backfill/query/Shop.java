package dev.backfill.query;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import dev.backfill.api.BackfillException;
import dev.backfill.config.Reads;
import dev.backfill.plan.InputModel;
import dev.backfill.query.catalyst.AnalysedPlan;
import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.query.proof.Proofs;
import dev.backfill.spark.PinnedSession;
import dev.backfill.testing.Queries;
import dev.backfill.testing.SharedSpark;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Reach;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** The inputs that the tests' queries read, and a session set up as the engine's is. */
final class Shop {
  static final ZoneId UTC = ZoneId.of("UTC");
  static final Map<String, Object> VARS = Map.of("vat", new BigDecimal("0.20"), "country", "DE");

  private static final Map<ZoneId, SparkSession> SESSIONS = new ConcurrentHashMap<>();

  static final List<InputShape> INPUTS =
      List.of(
          windowed(
              "orders",
              "id INT, ts TIMESTAMP, shipped TIMESTAMP, country STRING, total INT, tags ARRAY<STRING>",
              null,
              Grain.HOUR,
              "ts"),
          windowed("refunds", "order_id INT, day DATE, amount INT", null, Grain.DAY, "day"),
          windowed("parcels", "order_id INT, local TIMESTAMP_NTZ", null, Grain.HOUR, "local"),
          windowed("logs", "dt STRING, n INT", "yyyy-MM-dd", Grain.DAY, "dt"),
          windowed(
              "stamps", "stamp STRING, n INT", "yyyy-MM-dd'T'HH:mm:ssXXX", Grain.HOUR, "stamp"),
          windowed("facts", "date_key INT, n INT", "yyyyMMdd", Grain.DAY, "date_key"),
          windowed(
              "clicks",
              "year INT, month INT, day INT, hour INT, n INT",
              null,
              Grain.HOUR,
              "year",
              "month",
              "day",
              "hour"),
          windowed(
              "views",
              "year STRING, month STRING, day STRING, n INT",
              null,
              Grain.DAY,
              "year",
              "month",
              "day"),
          windowed("weekly", "week DATE, n INT", null, Grain.WEEK, "week"),
          windowed("targets", "month DATE, goal INT", null, Grain.MONTH, "month"),
          new InputShape(
              "history",
              StructType.fromDDL("day DATE, n INT"),
              new TimeShape(
                  List.of("day"),
                  null,
                  Grain.DAY,
                  false,
                  new Reads(new Reach(6, ChronoUnit.DAYS), Reach.NONE),
                  true),
              true),
          new InputShape(
              "countries",
              StructType.fromDDL("country STRING, region STRING, since DATE"),
              null,
              false));

  private Shop() {}

  static SparkSession session(ZoneId zone) {
    return SESSIONS.computeIfAbsent(zone, Shop::newSession);
  }

  static SparkSession newSession(ZoneId zone) {
    SparkSession spark = PinnedSession.from(SharedSpark.session(), zone);
    // Compiling costs more than it saves on a handful of rows.
    spark.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    return spark;
  }

  static Query query(String sql) {
    return query(sql, UTC);
  }

  static Query query(String sql, ZoneId zone) {
    return Queries.ofSql(session(zone), "revenue", sql, "sql/revenue.sql", 1, VARS);
  }

  /** For a table of days in UTC, partitioned by {@code d}. */
  static Analysis analyse(String sql) {
    return analyse(query(sql), daily());
  }

  /** With a {@code reads} block such as {@code orders.before = 6d}. */
  static Analysis analyse(String sql, String reads) {
    return analyse(query(sql), daily(), reads(reads));
  }

  /** With a window of zero stated for the named inputs. */
  static Analysis analyse(Query query, OutputShape output, String... stated) {
    return analyse(
        query,
        output,
        Stream.of(stated)
            .filter(name -> !name.equals("history"))
            .collect(toMap(name -> name, name -> Reads.OWN_WINDOW)));
  }

  static Analysis analyse(Query query, OutputShape output, Map<String, Reads> reads) {
    return query.analyse(
        INPUTS.stream()
            .filter(input -> query.reads().contains(input.name()))
            .map(input -> reading(input, reads, output.grain()))
            .toList(),
        output);
  }

  /** What stands in the span proof's way, or null. */
  static String unproved(Query query, OutputShape output) {

    SparkSession spark = session(output.zone());
    Partition any = Partition.containing(Instant.EPOCH, output.grain(), output.zone());
    CatalystNode root =
        CatalystNode.analysed(query.evaluate(AnalysedPlan.emptyInputs(spark, INPUTS), any));
    return spark.withActive(
        () -> Proofs.firstDoubt(new AnalysedPlan(root, INPUTS, any, literal -> false), output));
  }

  /** The lines that a refusal offers, each without its "reads.". */
  static List<String> offered(Throwable refusal) {
    assertThat(refusal).isInstanceOf(BackfillException.class);
    return Pattern.compile("(?m)^ +reads\\.(.*?) +#")
        .matcher(refusal.getMessage())
        .results()
        .map(line -> line.group(1))
        .toList();
  }

  static Map<String, Reads> reads(String hocon) {
    Config all = ConfigFactory.parseString(hocon);
    Function<String, Reach> reach =
        key -> all.hasPath(key) ? Reach.parse(all.getString(key)).orElseThrow() : Reach.NONE;
    return all.root().keySet().stream()
        .collect(
            toMap(
                name -> name,
                name ->
                    all.getValue(name).unwrapped() instanceof String word
                        ? word.equals("all") ? Reads.ALL : Reads.OWN_WINDOW
                        : new Reads(reach.apply(name + ".before"), reach.apply(name + ".after"))));
  }

  /** The input as a table of this grain sees it, under these {@code reads}. */
  static InputShape reading(InputShape input, Map<String, Reads> reads, Grain grain) {
    TimeShape time = input.time();
    if (time == null) {
      return input;
    }
    Reads reach = reads.getOrDefault(input.name(), time.reach());
    if (reach.equals(Reads.ALL)) {
      return new InputShape(input.name(), input.schema(), null, true);
    }
    boolean widened =
        new InputModel(input.name(), InputModel.Role.SOURCE, time.resolution(), reach, true, null)
            .isWidenedFor(grain);
    return new InputShape(
        input.name(),
        input.schema(),
        new TimeShape(time.columns(), time.format(), time.resolution(), false, reach, widened),
        input.windowStated() || reads.containsKey(input.name()));
  }

  static OutputShape daily() {
    return new OutputShape("d", null, Grain.DAY, UTC, false);
  }

  private static InputShape windowed(
      String name, String schema, String format, Grain resolution, String... columns) {
    return new InputShape(
        name,
        StructType.fromDDL(schema),
        new TimeShape(List.of(columns), format, resolution, false, Reads.OWN_WINDOW, false),
        false);
  }
}
