package dev.backfill.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.Background;
import dev.backfill.testing.Sales;
import dev.backfill.testing.Warehouse;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

/**
 * Needs Debian's {@code chromium} and {@code chromium-driver}. With {@code -Dshots=FOLDER} it keeps
 * a picture of each page.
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
    Instant limit = Instant.now().plus(Duration.ofMinutes(10));
    while (!Objects.equals(browser.executeScript("return !!(" + script + ")", what), true)) {
      assertThat(Instant.now())
          .as(() -> "waiting for " + what + " in " + browser.getPageSource())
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
    await(name, "document.readyState == 'complete' && !document.querySelector('[hx-get]')");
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
      see("Never run");
      inspect("empty");

      click("#t-revenue");
      click(".empty a");
      see("partitions to compute");
      browser.get(home + "new?start=2024-01-01&end=2024-01-02&mode=write&id=history");
      click("#run");
      see("Backfill history succeeded.");
      List<String> before = warehouse.rows("revenue");

      warehouse.sql(Sales.DOUBLED).save();
      browser.get(home + "tables/revenue");
      await("the edit", "(document.body.innerText.includes('amount * 2') || location.reload())");
      see("2 stale: logic-changed");
      inspect("table");
      browser.findElement(By.id("p-2024-01-01")).sendKeys(Keys.ENTER);
      see("The range starts at 2024-01-01");
      click("#p-2024-01-02");
      type("reason", MARKUP);
      type("id", "mine", Keys.ENTER);
      see("--start 2024-01-01 --end 2024-01-02 --table revenue --stage --id mine");
      see("2 partitions to compute");
      inspect("new");
      click("#queue");
      see("Waits for the next scheduled run.");
      click("#cancel");
      see("Dropped the request mine.");

      warehouse.run(Sales.bothDays().stage().id("fix").reason(MARKUP));
      browser.get(home);
      await("the stage", "(document.querySelector('#w-fix') || location.reload())");
      inspect("overview");
      click("#w-fix");
      see(
          "Once published, this backfill will raise total in the table revenue for 1 January 2024 to 2 January 2024 from 151 to 302");
      see(MARKUP);
      inspect("backfill");
      assertThat(browser.findElements(By.id("publish"))).isEmpty();
      click("#approve");
      click("#publish");
      see("+151");
      inspect("publish");
      click("#confirm");
      see("Publishing fix succeeded.");
      assertThat(warehouse.rows("revenue")).contains("01-01=DE=20=2");

      click("#undo-it");
      see("-151");
      click("#confirm");
      see("The undo (undo-fix) succeeded.");
      assertThat(warehouse.rows("revenue")).isEqualTo(before);
      assertThat(warehouse.engine().describe("fix").acts())
          .map(act -> act.kind().label() + " " + act.user())
          .containsExactly("stage analyst", "approve ops", "publish ops", "undo ops");

      browser.get(home + "history");
      inspect("history");
      type("q", "cancelled --table revenue", Keys.ENTER);
      see("1 backfill, newest first");
      assertThat(browser.manage().logs().get("browser").getAll())
          .as("errors and refused content")
          .isEmpty();
    }
  }

  @Test
  void aRunGoesOnWithoutItsPageShowsProgressAndIsCancelledAndResumed() throws IOException {
    Warehouse warehouse = Sales.in(folder);
    warehouse
        .engine()
        .request(Sales.bothDays().id("slow").batchSize(1).pause(Duration.ofHours(1)).build());
    try (RunningConsole console = new RunningConsole(warehouse)) {
      browser.get(console.address());
      click("#w-slow");
      click("#resume");
      see("2 partitions to compute");
      inspect("resume");
      click("#confirm");
      see("Resuming");
      String page = browser.getCurrentUrl();
      browser.get("about:blank");
      browser.get(page);
      see("1 of 2 days");
      assertThat(browser.findElements(By.tagName("progress"))).hasSize(1);

      click("#cancel");
      await("the end", "document.querySelector('#ended')");
      assertThat(warehouse.rows("revenue")).hasSize(2);
      click("#resume");
      click("#confirm");
      see("Backfill slow succeeded.");
      assertThat(warehouse.rows("revenue")).hasSize(5);
      browser.get(console.address());
    }
    browser.executeScript("htmx.ajax('GET', '/')");
    see("The console does not answer");
  }
}
