package dev.backfill.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Request;
import dev.backfill.spark.Background;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.net.PortProber;

/**
 * Needs Debian's {@code chromium}, {@code chromium-driver} and {@code nginx-light}. With {@code
 * -Dshots=FOLDER} it keeps a picture of each page.
 */
@Tag("long")
class ConsoleInBrowserTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  @TempDir Path folder;
  private ChromeDriver browser;

  @BeforeEach
  void openBrowser() {
    ChromeOptions options =
        new ChromeOptions()
            .setBinary("/usr/bin/chromium")
            .addArguments(
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + folder.resolve("profile"));
    options.setCapability("goog:loggingPrefs", Map.of("browser", "SEVERE"));
    browser =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(new File("/usr/bin/chromedriver"))
                .build(),
            options);
  }

  @AfterEach
  void closeBrowser() {
    browser.quit();
  }

  /** By a script, since a page that asks again replaces its elements. */
  private void await(String what, String script) {
    Instant limit = Instant.now().plus(Duration.ofMinutes(3));
    while (!Objects.equals(browser.executeScript("return !!(" + script + ")", what), true)) {
      assertThat(Instant.now())
          .as(
              () ->
                  "waiting for "
                      + what
                      + " in "
                      + browser.executeScript("return document.body.innerText"))
          .isBefore(limit);
      Background.pause(Duration.ofMillis(300));
    }
  }

  private void see(String text) {
    await(text, "document.body?.innerText.includes(arguments[0])");
  }

  private void click(String selector) {
    await(
        selector,
        "(element => element && (element.click(), true))(document.querySelector(arguments[0]))");
  }

  private void type(String field, CharSequence... keys) {
    await(
        field,
        "document.readyState == 'complete' && document.querySelector(`input[name=${arguments[0]}]:not([type=hidden])`)");
    browser
        .findElement(By.cssSelector("input[name=" + field + "]:not([type=hidden])"))
        .sendKeys(keys);
  }

  /** Once the page has loaded all: at a desktop's width, and at a phone's in the dark. */
  private void inspect(String name) throws IOException {
    await(
        name,
        "document.readyState == 'complete' && !document.querySelector('.loading:not(strong, :has(strong))')");
    browser.executeScript(IOUtils.resourceToString("/axe.min.js", UTF_8));
    for (int width : List.of(360, 1200)) {
      browser.executeCdpCommand(
          "Emulation.setDeviceMetricsOverride",
          Map.of("width", width, "height", 900, "deviceScaleFactor", 1, "mobile", false));
      browser.executeCdpCommand(
          "Emulation.setEmulatedMedia",
          Map.of(
              "features",
              List.of(
                  Map.of(
                      "name", "prefers-color-scheme", "value", width == 360 ? "dark" : "light"))));
      if (System.getProperty("shots") != null) {
        Object picture =
            browser
                .executeCdpCommand("Page.captureScreenshot", Map.of("captureBeyondViewport", true))
                .get("data");
        Files.write(
            Path.of(System.getProperty("shots"), name + "-" + width + ".png"),
            Base64.getDecoder().decode((String) picture));
      }
      assertThat(
              browser.executeAsyncScript(
                  "axe.run().then(found => arguments[0](found.violations.map(v => v.id + ': ' + v.nodes[0].html)))"))
          .as("accessibility of %s at %d", name, width)
          .isEqualTo(List.of());
      assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
          .as("the width of %s", name)
          .isLessThanOrEqualTo(width);
    }
    assertThat(browser.findElements(By.tagName("img"))).isEmpty();
  }

  @Test
  void aFixIsPickedFromTheCalendarQueuedApprovedPublishedAndUndone() throws IOException {
    Warehouse warehouse =
        Sales.in(folder)
            .set("approval.required = true")
            .set("tables.revenue.segments = [country]")
            .user("analyst");
    Sales.add(warehouse, "01-01=" + MARKUP.replace("=", " ") + "=1");
    try (RunningConsole console = new RunningConsole(warehouse)) {
      String home = console.address().replaceFirst("\\?.*", "");
      browser.get(home);
      see("Sign in first");
      inspect("signed-out");
      browser.manage().logs().get("browser");
      browser.get(console.address());
      assertThat(browser.getCurrentUrl()).isEqualTo(home);
      see("never run");
      inspect("empty");

      click("#t-revenue");
      click(".empty a");
      see("partitions to compute");
      browser.get(home + "new?start=2024-01-01&end=2024-01-02&mode=write&id=history");
      see("Write now");
      click("input[value=stage]");
      assertThat(browser.findElement(By.id("run")).isDisplayed())
          .as("the button of the earlier form")
          .isFalse();
      click("#run");
      see("The form had changed, so nothing was started.");
      see("Stage now");
      browser.get(home + "new?start=2024-01-01&end=2024-01-02&mode=write&id=history");
      click("#run");
      see("Backfill history succeeded.");
      List<String> before = warehouse.rows("revenue");

      warehouse.sql(Sales.DOUBLED).save();
      browser.get(home + "tables/revenue");
      see("How the query changed");
      see("2 days out of date");
      inspect("table");
      browser.executeScript("document.getElementById('p-2024-01-02').focus()");
      Sales.add(warehouse, "01-01=DE=0");
      String looked =
          (String)
              browser.executeScript(
                  "return document.getElementById('looked').innerText.slice(0, 46)");
      await(looked, "!document.getElementById('looked').innerText.startsWith(arguments[0])");
      assertThat(browser.executeScript("return document.activeElement.id"))
          .isEqualTo("p-2024-01-02");
      browser.findElement(By.id("p-2024-01-01")).sendKeys(Keys.ENTER);
      see("The range starts at 2024-01-01");
      click("#p-2024-01-02");
      type("reason", MARKUP);
      type("id", "mine", Keys.ENTER);
      see("--start 2024-01-01 --end 2024-01-02 --table revenue --stage --id mine");
      see("2 partitions to compute");
      inspect("new");
      click("#queue");
      see("It waits for the next scheduled run.");
      inspect("queued");
      click("#to-discard");
      inspect("discard");
      type("reason", "mistaken", Keys.ENTER);
      see("You have called it off.");

      warehouse.run(Sales.bothDays().stage().id("fix").reason(MARKUP));
      browser.get(home);
      see("Waiting for someone");
      inspect("overview");
      click("#w-fix");
      see(
          "Once published, this backfill will raise total in the table revenue for 1 January 2024 to 2 January 2024 from 151 to 302");
      see(MARKUP);
      inspect("backfill");
      assertThat(browser.findElements(By.id("to-publish"))).isEmpty();
      click("#to-approve");
      click("#to-publish");
      see("+151");
      inspect("publish");
      click("#confirm");
      see("Publishing fix succeeded.");
      assertThat(warehouse.rows("revenue")).contains("01-01=DE=20=2");

      click("#to-undo");
      see("-151");
      click("#confirm");
      see("The undo (undo-fix) succeeded.");
      assertThat(warehouse.rows("revenue")).isEqualTo(before);
      assertThat(warehouse.engine().describe("fix").acts())
          .map(act -> act.kind().label() + " " + act.user())
          .containsExactly("stage analyst", "approve ops", "publish ops", "undo ops");

      browser.get(home + "history");
      inspect("history");
      type("q", "mistaken", Keys.ENTER);
      see("1 backfill, newest first");
      assertThat(browser.manage().logs().get("browser").getAll())
          .as("errors and refused content")
          .isEmpty();
    }
  }

  @Test
  void aRunGoesOnWithoutItsPageShowsProgressAndIsStoppedAndResumed() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    warehouse
        .engine()
        .request(Sales.bothDays().id("slow").batchSize(1).pause(Duration.ofHours(1)).build());
    try (RunningConsole console = new RunningConsole(warehouse)) {
      browser.get(console.address());
      click("#w-slow");
      click("#to-resume");
      see("2 partitions to compute");
      inspect("resume");
      click("#confirm");
      see("Writing");
      String page = browser.getCurrentUrl();
      browser.get("about:blank");
      browser.get(page);
      see("1 of 2 days");
      assertThat(browser.findElements(By.tagName("progress"))).hasSize(1);
      inspect("running");

      click("#to-stop");
      await("the end", "document.querySelector('#ended')");
      inspect("stopped");
      assertThat(warehouse.rows("revenue")).hasSize(2);
      click("#to-resume");
      click("#confirm");
      see("Backfill slow succeeded.");
      assertThat(warehouse.rows("revenue")).hasSize(5);
      browser.get(console.address());
    }
    browser.executeScript("htmx.ajax('GET', '/')");
    see("The console does not answer");
  }

  private void signIn(int port, String user) {
    browser.executeCdpCommand("Network.enable", Map.of());
    browser.executeCdpCommand(
        "Network.setExtraHTTPHeaders",
        Map.of(
            "headers",
            Map.of(
                "Authorization",
                "Basic "
                    + Base64.getEncoder().encodeToString((user + ":password").getBytes(UTF_8)))));
    browser.get("http://127.0.0.1:" + port + "/backfills/fix");
  }

  /** Asks for a password, and names the user to the console. */
  private Process nginx(int port, String console, String secret) throws IOException {
    Files.writeString(
        folder.resolve("users"),
        "josé:{PLAIN}password\nfinance:{PLAIN}password\nguest:{PLAIN}password\n");
    Files.writeString(
        folder.resolve("nginx.conf"),
        """
        daemon off; master_process off; pid nginx.pid; events {}
        http {
          access_log off;
          client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
          server {
            listen 127.0.0.1:%d;
            auth_basic team; auth_basic_user_file users;
            location / {
              proxy_pass %s;
              proxy_set_header Host $http_host;
              proxy_set_header X-Forwarded-User $remote_user;
              proxy_set_header X-Backfill-Proxy-Secret %s;
            }
          }
        }
        """
            .formatted(port, console, secret));
    Process nginx =
        new ProcessBuilder(
                "/usr/sbin/nginx", "-p", folder.toString(), "-c", "nginx.conf", "-e", "nginx.log")
            .start();
    while (nginx.isAlive() && !Files.exists(folder.resolve("nginx.pid"))) {
      Background.pause(Duration.ofMillis(50));
    }
    return nginx;
  }

  @Test
  void behindASignInProxyAnApproverSignsAnOperatorPublishesAndAGuestLooks() throws IOException {
    String secret = "a-secret-of-the-proxy";
    Warehouse warehouse =
        Sales.in(folder)
            .set(Warehouse.MONTHLY)
            .user("analyst")
            .set("approval { required = true, approvers = [finance] }")
            .set(
                "console { user-header = X-Forwarded-User, operators = [josé], proxy-secret = "
                    + secret
                    + " }");
    warehouse.run(Sales.bothDays());
    warehouse.sql(Sales.DOUBLED).run(Sales.bothDays().stage().id("fix"));
    int port = PortProber.findFreePort();
    try (RunningConsole console = new RunningConsole(warehouse)) {
      Process nginx = nginx(port, console.address(), secret);
      try {
        signIn(port, "guest");
        see("You cannot approve it");
        inspect("guest");
        assertThat(browser.findElements(By.cssSelector(".actions :is(a, button)"))).isEmpty();

        signIn(port, "finance");
        click("#to-approve");
        see("You have approved it.");
        Sales.add(warehouse, "01-01=DE=1");
        warehouse.engine().resume("fix");
        see("An earlier approval no longer counts");
        inspect("lapsed");
        click("#to-approve");
        see("It waits to be published.");

        signIn(port, "josé");
        see("It waits to be published.");
        assertThat(browser.findElements(By.id("ended"))).isEmpty();
        click("#to-publish");
        click("#confirm");
        see("Publishing fix succeeded.");
        inspect("published");
      } finally {
        nginx.destroy();
      }
    }
    assertThat(warehouse.rows("monthly")).containsExactly("01-01=302");
    assertThat(warehouse.engine().describe("fix").acts())
        .map(act -> act.kind().label() + " " + act.user())
        .contains("approve finance", "publish josé");
  }

  @Test
  void aFrozenMonthItsWaitingChangeAndABrokenTableArePlainToSee() throws IOException {
    Warehouse warehouse =
        Sales.in(folder).set(Warehouse.MONTHLY).set("freeze { period = month, after = 2d }");
    Function<String, Warehouse> on =
        day ->
            warehouse.copy().clock(Clock.fixed(Instant.parse(day + "T01:00:00Z"), ZoneOffset.UTC));
    on.apply("2024-02-02").run(Warehouse.days("01-01", "02-01"));
    Sales.add(warehouse, "01-01=DE=7");
    on.apply("2024-02-05").run(Request.builder());
    warehouse.set(
        "tables.broken { path = broken, partition-column = day, sql = \"SELECT day, amout FROM orders\" }");
    try (RunningConsole console = new RunningConsole(warehouse)) {
      browser.get(console.address());
      see("This change to frozen periods waits to be published.");
      see("days frozen");
      inspect("frozen-overview");
      click("#t-revenue");
      see("It is frozen, and its change waits in");
      inspect("frozen-table");
      click(".finding a[href^='/backfills']");
      see("from 30 to 37");
      inspect("restatement");
    }
  }
}
