package dev.backfill.bind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Reason;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.config.Reads;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.InputModel;
import dev.backfill.state.migrate.FingerprintAliases.Alias;
import dev.backfill.time.Grain;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LogicFingerprintTest {
  private static final String ANN =
      "url = \"jdbc:postgresql://db/shop?user=ann&ssl=true\", password = shop";
  private static final String BOB =
      "url = \"jdbc:postgresql://db/shop?ssl=true&user=bob\", password = rotated";

  /** What format 1 recorded for {@link #ANN}. */
  private static final String STORED = "ced6e944c11b1c13834625f5ebd9f043";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbc:postgresql://db/shop?user=ann&password=a   | jdbc:postgresql://db/shop
      jdbc:postgresql://db/shop?a=1&user=ann&b=2      | jdbc:postgresql://db/shop?user=bob&a=1&b=2
      jdbc:h2:/data/shop;USER=ann;PASSWORD=a;MODE=x   | jdbc:h2:/data/shop;MODE=x;USER=bob
      jdbc:sqlserver://db;userName={a;n};database=shop | jdbc:sqlserver://db;database=shop;UID=bob;PWD=b
      jdbc:mysql://ann:a@db/shop                      | jdbc:mysql://bob@db/shop
      jdbc:mysql://(host=db,user=ann)/shop            | jdbc:mysql://(host=db,user=bob)/shop
      jdbc:oracle:thin:ann/a@//db/shop                | jdbc:oracle:thin:bob/b@//db/shop
      """)
  void whoConnectsIsNoPartOfTheLogicButTheDatabaseIs(String url, String otherLogin) {
    assertThat(ofUrl(url))
        .isEqualTo(ofUrl(otherLogin))
        .isNotEqualTo(ofUrl(url.replace("shop", "test")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "query = \"SELECT * FROM t WHERE (pass=%d)\"",
        "sessionInitStatement = \"CALL pick(token=%d)\"",
        "bypassCache = %d",
        "tokenColumn = c%d",
        "url = \"jdbc:h2:/data/shop;bypass=%d\""
      })
  void whatMayDecideRowsIsHashedAndNeverMasked(String option) {
    String options = "url = \"jdbc:h2:/data/shop\", " + option;
    LogicFingerprint one = of(options.formatted(1));
    LogicFingerprint other = of(options.formatted(0));
    assertThat(one.older()).as("what hid the change").containsAnyElementsOf(other.older());

    Ledger ledger = recorded(one.older().get(0));
    LogicNames upgrade = new LogicNames(List.of(), () -> ledger);
    assertThat(upgrade.of("t", one)).isEqualTo(one.older().get(0));
    assertThat(new LogicNames(upgrade.added(), () -> ledger).of("t", other))
        .isEqualTo(other.current())
        .isNotEqualTo(one.older().get(0));
  }

  @Test
  void aPasswordThatIsAlsoTheDatabasesNameCanBeRotated() {
    assertThat(of(ANN).current()).isEqualTo(of(BOB).current());
  }

  @Test
  void aLoginInTheOptionsHasTheFingerprintThatFormatOneRecorded() {
    assertThat(of("url = \"jdbc:postgresql://db/shop\", user = ann, password = x").current())
        .isEqualTo("76e001ddaf5705fd20c6ee324ce7f918");
  }

  @Test
  void recordsOfFormatOneStayValidOnUpgradeAndUnderALaterLogin() {
    Ledger ledger = recorded(STORED);
    LogicNames upgrade = new LogicNames(List.of(), () -> ledger);
    assertThat(upgrade.of("t", of(ANN))).isEqualTo(STORED);

    LogicNames later = new LogicNames(upgrade.added(), () -> ledger);
    assertThat(later.of("t", of(BOB))).isEqualTo(STORED);
    assertThat(later.of("t", of(BOB.replace("shop", "test")))).isNotEqualTo(STORED);
    assertThat(later.added()).isEmpty();
  }

  @Test
  void theyAreTiedToTheFunctionsOfTheFirstRunThatMeetsThem() {
    Ledger ledger = recorded(STORED);
    LogicNames upgrade = new LogicNames(List.of(), () -> ledger);
    assertThat(upgrade.of("t", of(ANN, "body"))).isEqualTo(STORED);

    List<Alias> stored = upgrade.added();
    assertThat(new LogicNames(stored, () -> ledger).of("t", of(ANN, "body"))).isEqualTo(STORED);
    assertThat(new LogicNames(stored, () -> ledger).of("t", of(ANN, "other body")))
        .isNotEqualTo(STORED);
  }

  @Test
  void aTableWithoutSuchRecordsNeedsNoAlias() {
    LogicNames names = new LogicNames(List.of(), Ledger::new);
    assertThat(names.of("t", of(ANN))).isEqualTo(of(ANN).current()).isNotEqualTo(STORED);
    assertThat(names.added()).isEmpty();
  }

  private static Ledger recorded(String logic) {
    Evidence evidence = new Evidence(logic, Map.of(), Instant.EPOCH, false, "0", null, null, null);
    Ledger ledger = new Ledger();
    ledger.add(
        1,
        new Entry(
            "old",
            "t",
            "2024-01-01",
            Entry.Kind.SUCCESS,
            Reason.MISSING,
            Instant.EPOCH,
            null,
            null,
            evidence));
    return ledger;
  }

  private static String ofUrl(String url) {
    return of("url = \"" + url + "\"").current();
  }

  private static LogicFingerprint of(String options, String... functions) {
    Pipeline pipeline =
        PipelineLoader.load(
            "/p.conf",
            uri ->
                """
                backfill {
                  state = s
                  sources.orders { format = jdbc, %s time-column = day, options { %s } }
                  tables.t { path = t, partition-column = day, sql = x }
                }
                """
                    .formatted(options.contains("query") ? "" : "table = orders,", options),
            List.of(),
            Map.of());
    InputModel orders =
        new InputModel("orders", InputModel.Role.SOURCE, Grain.DAY, Reads.OWN_WINDOW, false, null);
    return LogicFingerprint.of(
        pipeline, pipeline.tables().get("t"), "query", List.of(functions), List.of(orders));
  }
}
