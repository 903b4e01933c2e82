package dev.backfill.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.config.Pipeline;
import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.Visit;
import dev.backfill.event.Action;
import dev.backfill.run.Completion;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.Background;
import dev.backfill.testing.ConsoleClient;
import dev.backfill.testing.Models;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the console refuses, and what it does only once. */
class ConsoleTest {
  private static final String SECRET = "a-secret-of-the-proxy";
  private static final String FIELDS = "start=2024-01-01&end=2024-01-02&mode=write&id=first";
  private static final String PLAN = "/new?" + FIELDS;

  @TempDir Path folder;

  @Test
  void withoutTheTokenOrFromAnotherSiteNothingIsShownOrDone() throws IOException {
    try (RunningConsole console = new RunningConsole(Sales.in(folder))) {
      ConsoleClient stranger = ConsoleClient.of(console.address());
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      String form = user.await(PLAN, "Write now").press("run", FIELDS);

      for (ConsoleClient.Reply reply :
          List.of(
              stranger.get("/"),
              stranger.get("/tables/revenue?token=guess"),
              stranger.get("/backfills/x"),
              stranger.post("/new", form))) {
        assertThat(reply.status()).isEqualTo(401);
        assertThat(reply.body()).doesNotContain("revenue", "pipeline");
      }
      assertThat(
              List.of(
                  user.with("Host: other.example").get("/"),
                  user.with("Origin: http://127.0.0.1:1").post("/new", form),
                  user.with("Origin: null").post("/new", form),
                  user.with("Sec-Fetch-Site: same-site").post("/new", form),
                  user.post("/new", form.replace("form-token%3D", "form-token%3D0"))))
          .map(ConsoleClient.Reply::status)
          .containsOnly(403);
      assertThat(user.post("/new", form + "&reason=" + "x".repeat(Console.MOST_BYTES)).status())
          .isEqualTo(413);
      assertThat(user.get(PLAN + "&table=..%2Fother").body())
          .contains("role=\"alert\"")
          .doesNotContain("Write now");
      assertThat(user.get("/tables/none").status()).isEqualTo(404);
      assertThat(user.get("/").head()).contains("default-src 'none'; script-src 'self'");
      assertThat(
              stranger.get("//other.example/?" + URI.create(console.address()).getQuery()).head())
          .containsPattern("(?m)^Location: /$")
          .contains("HttpOnly");
      assertThat(console.log()).doesNotContain(URI.create(console.address()).getQuery());
    }
    assertThat(folder.resolve("state")).doesNotExist();
  }

  @Test
  void behindAProxyOnlyItsSecretNamesAUserAndOnlyOperatorsAct() throws IOException {
    Warehouse warehouse =
        Sales.in(folder)
            .set(
                "console { user-header = X-User, proxy-secret = "
                    + SECRET
                    + ", operators = [josé], hosts = [backfill.example] }")
            .set("tables.revenue.description = \"<b>" + SECRET + "\"");
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient direct = ConsoleClient.of(console.address());
      ConsoleClient proxy =
          direct.with("Host: backfill.example", Gatekeeper.SECRET_HEADER + ": " + SECRET);
      String form = proxy.with("X-User: josé").await(PLAN, "Write now").press("run", FIELDS);

      assertThat(console.address()).doesNotContain("token");
      assertThat(
              List.of(
                  direct.with("X-User: josé"),
                  direct.with("X-User: josé", Gatekeeper.SECRET_HEADER + ": guess"),
                  proxy,
                  proxy.with("X-User: josé", "X-User: bo")))
          .allSatisfy(client -> assertThat(client.get("/").status()).isEqualTo(401));
      ConsoleClient viewer = proxy.with("X-User: bo");
      assertThat(viewer.await(PLAN, "Only an operator can start it").body())
          .doesNotContain("method=\"post\"");
      assertThat(viewer.post("/new", form).body()).contains("You may only look");
      assertThat(viewer.get("/tables/revenue").body())
          .contains("&lt;b&gt;***")
          .doesNotContain(SECRET);
    }
    assertThat(folder.resolve("state")).doesNotExist();
  }

  @Test
  void aProxyWithoutASecretIsRefused() {
    try (RunningConsole console =
        new RunningConsole(Sales.in(folder).set("console.user-header = X-User"))) {
      assertThat(console.log()).contains("anyone could claim any name");
    }
  }

  @Tag("slow")
  @Test
  void whatWasPreviewedRunsOnceAndAnEditOrABrokenFileShowsWithoutARestart() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    try (RunningConsole console = new RunningConsole(warehouse)) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      String stale = user.await(PLAN, "Write now").press("run", FIELDS);
      warehouse.sql(Sales.DOUBLED).save();
      user.post("/new", stale);
      user.await("/backfills/first", "It has changed since you looked at it");
      assertThat(folder.resolve("revenue")).doesNotExist();

      String form = user.await(PLAN, "Write now").press("run", FIELDS);
      assertThat(List.of(user.post("/new", form), user.post("/new", form)))
          .map(ConsoleClient.Reply::status)
          .containsOnly(303);
      user.await("/backfills/first", "Backfill first succeeded.");
      user.post("/new", form);
      assertThat(warehouse.engine().describe("first").acts())
          .map(act -> act.kind() + " " + act.user())
          .containsExactly("RUN ops");

      String undo =
          user.await("/backfills/first/undo", "id=\"confirm\"").form("/backfills/first/undo");
      Sales.add(warehouse, "01-01=DE=1");
      warehouse.run(Sales.bothDays().id("first"));
      user.post("/backfills/first/undo", undo);
      user.await("/backfills/first", "It has changed since you looked at it");
      assertThat(warehouse.rows("revenue")).hasSize(5);

      warehouse.set("tables.revenue.grian = day").save();
      assertThat(user.await("/history", "the nearest is grain").body()).contains("first");
      assertThat(user.get("/backfills/first").body()).doesNotContain("method=\"post\"");
    }
  }

  @Tag("slow")
  @Test
  void aRequestsFlagsWinOverTheConsolesOwn() throws IOException {
    Warehouse warehouse =
        Warehouse.threeDays(folder)
            .set("vars.factor = 1")
            .sql("SELECT day, sum(amount * :factor) AS total FROM orders GROUP BY day");
    warehouse
        .with("vars.factor=3")
        .engine()
        .request(Warehouse.days("01-01", "01-01").id("asked").build());
    try (RunningConsole console = new RunningConsole(warehouse, "--set", "vars.factor=2")) {
      ConsoleClient user = ConsoleClient.signedIn(console.address());
      String resume = "/backfills/asked/resume";
      ConsoleClient.Reply page = user.await(resume, "id=\"confirm\"");
      assertThat(StringEscapeUtils.unescapeHtml4(page.body()))
          .contains("vars.factor=3")
          .doesNotContain("vars.factor=2");
      user.post(resume, page.form(resume));
      user.await("/backfills/asked", "Backfill asked succeeded.");
    }
    assertThat(warehouse.rows("revenue")).containsExactly("01-01=30");
  }

  @Test
  void aThirdRunMustWaitAndClosingStopsTheOthers() {
    Pipeline pipeline = Models.pipeline("tables.t { path = t, grain = none, sql = x }");
    ConsoleSettings settings =
        new ConsoleSettings(
            () -> new BackfillService(flags -> pipeline, List.of(), any -> null, Clock.systemUTC()),
            "ops",
            null,
            command -> command,
            Clock.systemUTC(),
            line -> {});
    Jobs jobs = new Jobs(settings, id -> Optional.empty());
    BiFunction<BackfillService, Caller, Completion> untilStopped =
        (service, caller) -> {
          while (!caller.stopRequested().getAsBoolean()) {
            Background.pause(Duration.ofMillis(10));
          }
          return Completion.idle("any", Action.RUN, "stopped");
        };
    Function<String, Visit> form =
        id -> new Visit("/new", Params.NONE.with("once", id), "ops", true, "", false);
    Consumer<String> run = id -> jobs.run(form.apply(id), id, "Running", "", untilStopped);
    try (jobs) {
      Stream.of("a", "a", "b").forEach(run);
      assertThatThrownBy(() -> run.accept("c")).hasMessageContaining("runs 2 backfills at a time");
      jobs.update(
          form.apply("a cancel"), "a cancel", "Cancelling", "", (service, caller) -> "done");
    }

    assertThat(jobs.of("a")).map(job -> job.ending().notes()).containsExactly(List.of("stopped"));
    assertThat(jobs.of("c")).isEmpty();
  }
}
