package dev.backfill.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.Request;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.config.Secrets;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Targets;
import dev.backfill.testing.Backfills;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SetFlagsTest {
  private static final String FILE =
      """
      backfill {
        state = s
        vars { rate = 1, home = prod }
        sources.db { format = jdbc, table = t, options.url = "jdbc:postgresql://db/shop" }
        tables.t { path = ${backfill.vars.home}/t, partition-column = day, sql = "SELECT :rate, :api_key" }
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
                "vars.api_key=hunter4",
                "vars.rate=2",
                "VARS.rate=3",
                url,
                "sources.db.options.password=hunter3",
                "notify.webhook=https://hooks.example.com/T0/secret"));

    Targets setup = given.toRecord(load(given));

    assertThat(setup.overrides()).containsExactly("VARS.rate=3");
    assertThat(setup.secretKeys()).containsExactly("vars.api_key", "sources.db.options.url");
    assertThat(setup.toString()).doesNotContain("hunter", "hooks");
    BackfillRecord header =
        Backfills.draft("fix", BackfillRecord.Kind.MANUAL, Request.builder(), null).with(setup);
    SetFlags none = new SetFlags(List.of());
    assertThatThrownBy(() -> none.requireSecretsOf(header, load(none)))
        .hasMessageContaining("--set vars.api_key");
    new SetFlags(List.of(url, "vars.api_key=hunter5")).requireSecretsOf(header, load(given));
  }

  @Test
  void laterFlagsReplaceEarlierOnesOfTheSameKey() {
    assertThat(
            new SetFlags(List.of("vars.a=1", "vars.b=1"))
                .overriddenBy(List.of("backfill.vars.A=2"))
                .flags())
        .containsExactly("vars.b=1", "backfill.vars.A=2");
  }

  private static Pipelines pipelines(String... flags) {
    return new Pipelines(overrides -> load(new SetFlags(overrides)), List.of(flags));
  }

  private static BackfillRecord ranWith(String... flags) {
    return Backfills.draft("fix", BackfillRecord.Kind.MANUAL, Request.builder(), null)
        .with(new Targets(Map.of(), List.of(flags), List.of()));
  }

  @ParameterizedTest
  @CsvSource({
    "tables.t.path=x, true",
    "vars.home=sandbox, true",
    "tables.t={path=x}, true",
    "tables.t.path=prod/t, false",
    "vars.rate=2, false"
  })
  void aTableIsRelocatedByAnyFlagThatMovesIt(String flag, boolean relocates) {
    Pipelines pipelines = pipelines(flag);
    assertThat(pipelines.relocated(pipelines.given()).contains("t")).isEqualTo(relocates);
  }

  @Test
  void anUndoFindsTheTableByItsFlagsButComputesWithoutTheLogicThatItTakesBack() {
    assertThat(
            pipelines()
                .toFindTables(
                    ranWith("vars.rate=2", "views.fx.sql=SELECT 1", "tables.t.path=x"), false)
                .flags()
                .flags())
        .containsExactly("tables.t.path=x");
    assertThat(
            pipelines()
                .toFindTables(ranWith("vars.home=sandbox"), false)
                .pipeline()
                .tables()
                .get("t")
                .location()
                .path())
        .isEqualTo("/sandbox/t");
    assertThat(
            pipelines()
                .toFindTables(ranWith("vars.gone=1", "tables.t.path=x"), true)
                .flags()
                .flags())
        .containsExactly("tables.t.path=x");
  }

  @Test
  void aRequestsFlagWinsOverTheSchedulersAlsoInTheNextCommand() {
    Pipelines nightly = pipelines("vars.rate=1");
    assertThat(nightly.toServe(ranWith("vars.rate=2")).pipeline().vars()).containsEntry("rate", 2L);
    assertThat(nightly.given().flags().contradictedBy(List.of("vars.rate=2", "vars.home=x")))
        .isEqualTo(" --set 'vars.rate=2'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      vars.api_key=s3cr3t
      sources.db.options.OAuthPvtKey=s3cr3t
      sources.db.options={OAuthPvtKey=s3cr3t}
      sources.db={options.OAuthPvtKey=s3cr3t}
      sources.db.options.url=jdbc:sqlserver://db;password=ab&s3cr3t;database=shop
      sources.db.options.url=jdbc:bigquery://db;OAuthPvtKey=s3cr3t
      """)
  void anOptionIsSecretUnlessItIsKnownNotToBe(String flag) {
    SetFlags given = new SetFlags(List.of(flag));
    SetFlags longer = new SetFlags(List.of(flag.replace("s3cr3t", "s3cr3t-s3cr3t")));

    assertThat(given.toRecord(load(given)).toString()).doesNotContain("s3cr3t");
    assertThat(Secrets.maskFlag(flag)).doesNotContain("s3cr3t");
    assertThat(load(longer).redact("Cannot use " + longer.flags())).doesNotContain("s3cr3t");
  }

  @Test
  void optionsThatAreKnownToBeHarmlessAreRecorded() {
    SetFlags given =
        new SetFlags(
            List.of(
                "sources.db.options.fetchsize=500",
                "sources.db.options.url=jdbc:postgresql://copy/shop?sslmode=require"));

    assertThat(given.toRecord(load(given)).overrides()).isEqualTo(given.flags());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tables.t.approval.required=false",
        "approval=null",
        "approval.approvers=[me]",
        "approval.approvers=null",
        "tables.t={approval.required=false}",
        "vars.guarded=false",
        "tables.t.path=elsewhere tables.free.path=t"
      })
  void noFlagLiftsAnApproval(String flags) {
    Function<List<String>, Pipeline> load =
        overrides ->
            PipelineLoader.load(
                "/p.conf",
                location ->
                    """
                    backfill {
                      state = s
                      vars.guarded = true
                      approval { required = ${backfill.vars.guarded}, approvers = [lead] }
                      tables.t { path = t, partition-column = day, sql = "SELECT :guarded" }
                      tables.free { path = free, partition-column = day, sql = x, approval.required = false }
                    }
                    """,
                overrides,
                Map.of());

    assertThatThrownBy(() -> new Pipelines(load, List.of(flags.split(" ", -1))))
        .hasMessageContaining("Cannot lift the approval");
    assertThat(
            new Pipelines(load, List.of("tables.free.approval.required=true"))
                .given()
                .pipeline()
                .tables()
                .get("free")
                .approval()
                .required())
        .isTrue();
  }
}
