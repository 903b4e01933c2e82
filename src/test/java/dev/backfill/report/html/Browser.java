package dev.backfill.report.html;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Headless Chromium. A page around the report asks the browser what it laid out, since the report
 * runs no script.
 */
final class Browser {
  static final int PHONE_WIDTH = 360;

  private static final String PROBE =
      """
      <!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
      <iframe src="/report" width="1000" height="800" frameborder="0"></iframe><output></output>
      <script>
      onload = () => {
        const frame = document.querySelector('iframe'), page = frame.contentDocument;
        const all = selector => [...page.querySelectorAll(selector)];
        const seen = {
          title: page.title,
          text: page.body.innerText,
          tags: [...new Set(all('*').map(element => element.localName))],
          barHeights: all('svg.levels rect').map(bar => bar.getBoundingClientRect().height),
          listedRows: all('.listing tbody tr').length,
        };
        frame.width = %d;
        all('details').forEach(details => details.open = true);
        seen.brokenFigures = all('.figures td').filter(cell => {
          const text = page.createRange();
          text.selectNodeContents(cell);
          return text.getClientRects().length > 1;
        }).length;
        seen.widthOnAPhone = page.documentElement.scrollWidth;
        document.querySelector('output').textContent = encodeURIComponent(JSON.stringify(seen));
      };
      </script>"""
          .formatted(PHONE_WIDTH);

  /**
   * The text is what is visible at a desktop's width; figures broken over lines are counted on a
   * phone, with everything unfolded.
   */
  record PreviewStamp(
      String title,
      String text,
      List<String> tags,
      List<Double> barHeights,
      int listedRows,
      int brokenFigures,
      int widthOnAPhone,
      List<String> otherRequests) {}

  private Browser() {}

  static PreviewStamp open(String report, Path folder) throws IOException, InterruptedException {
    Map<String, String> pages = Map.of("/probe", PROBE, "/report", report);
    List<String> otherRequests = new CopyOnWriteArrayList<>();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/",
        exchange -> {
          String path = exchange.getRequestURI().getPath();
          if (!pages.containsKey(path)) {
            otherRequests.add(path);
          }
          exchange.getResponseHeaders().add("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(pages.getOrDefault(path, "").getBytes(UTF_8));
          exchange.close();
        });
    server.start();
    try {
      String dom =
          chromium(
              folder, "--dump-dom", "http://127.0.0.1:" + server.getAddress().getPort() + "/probe");
      Matcher output = Pattern.compile("<output>(.+?)</output>").matcher(dom);
      assertThat(output.find()).as("the probe's answer in %s", dom).isTrue();
      ObjectMapper mapper = new ObjectMapper();
      ObjectNode seen = (ObjectNode) mapper.readTree(URLDecoder.decode(output.group(1), UTF_8));
      otherRequests.forEach(seen.putArray("otherRequests")::add);
      return mapper.treeToValue(seen, PreviewStamp.class);
    } finally {
      server.stop(0);
    }
  }

  static long printedPages(String report, Path folder) throws IOException, InterruptedException {
    Path pdf = folder.resolve("report.pdf");
    chromium(
        folder,
        "--print-to-pdf=" + pdf,
        Files.writeString(folder.resolve("report.html"), report).toUri().toString());
    return Pattern.compile("/Type /Page\\b")
        .matcher(Files.readString(pdf, ISO_8859_1))
        .results()
        .count();
  }

  private static String chromium(Path folder, String task, String address)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + Files.createTempDirectory(folder, "profile")));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox");
    }
    command.addAll(List.of(task, address));
    Path out = folder.resolve("out.txt");
    Path err = folder.resolve("err.txt");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("Chromium ended").isTrue();
      assertThat(process.exitValue())
          .as("Chromium's exit code, after %s", Files.readString(err, ISO_8859_1))
          .isZero();
      return Files.readString(out);
    } finally {
      process.destroy();
    }
  }
}
