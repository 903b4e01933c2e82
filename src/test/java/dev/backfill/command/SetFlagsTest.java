package dev.backfill.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Setup;
import dev.backfill.testing.Backfills;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SetFlagsTest {
  private static final String FILE =
      """
      backfill {
        state = s
        vars.rate = 1
        sources.db { format = jdbc, table = t, options.url = "jdbc:postgresql://db/shop" }
        tables.t { path = t, partition-column = day, sql = "SELECT :rate" }
      }
      """;

  private static Pipeline load(SetFlags flags) {
    return PipelineLoader.load("/p.conf", location -> FILE, flags.flags(), Map.of());
  }

  @Test
  void secretsAndTheStateAreNeverRecordedAndASecretThatDecidesRowsIsAskedForAgain() {
    String url = "sources.db.options.url=jdbc:postgresql://copy/shop?password=hunter2hunter2";
    SetFlags given =
        new SetFlags(
            List.of(
                "state=elsewhere",
                "vars.rate=2",
                "VARS.rate=3",
                url,
                "sources.db.options.password=hunter3",
                "notify.webhook=https://hooks.example.com/T0/secret"));

    Setup setup = given.toRecord(load(given));

    assertThat(setup.overrides()).containsExactly("VARS.rate=3");
    assertThat(setup.toString()).doesNotContain("hunter", "hooks");
    Header header = Backfills.draft("fix", Header.Kind.MANUAL, Request.builder(), null).with(setup);
    SetFlags none = new SetFlags(List.of());
    assertThatThrownBy(() -> none.requireSecretsOf(header, load(none)))
        .hasMessageContaining("--set sources.db.options.url");
    new SetFlags(List.of(url)).requireSecretsOf(header, load(given));
  }

  @Test
  void laterFlagsReplaceEarlierOnesOfTheSameKey() {
    assertThat(
            new SetFlags(List.of("vars.a=1", "vars.b=1"))
                .under(List.of("backfill.vars.A=2"))
                .flags())
        .containsExactly("vars.b=1", "backfill.vars.A=2");
  }

  @ParameterizedTest
  @CsvSource({
    "tables.t.path=x, true",
    "Tables.T.table=x, true",
    "tables.t={path=x}, true",
    "tables.t.rolling=3, false",
    "tables.tt.path=x, false"
  })
  void onlyAFlagThatCanMoveATableRelocatesIt(String flag, boolean relocates) {
    assertThat(new SetFlags(List.of(flag)).relocates("t")).isEqualTo(relocates);
  }
}
