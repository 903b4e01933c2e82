package dev.backfill.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.Background;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;

/** Speaks HTTP to a console on loopback, header by header, as no browser would let a test. */
public record ConsoleClient(int port, List<String> headers) {

  public record Reply(int status, String head, String body) {
    /** What a button of the form for a new backfill sends, with those fields filled in. */
    public String press(String button, String fields) {
      Matcher ticket =
          Pattern.compile("id=\"" + button + "\"[^>]* name=\"ticket\" value=\"([^\"]*)\"")
              .matcher(body);
      assertThat(ticket.find()).as("the button %s in %s", button, body).isTrue();
      return fields
          + "&ticket="
          + URLEncoder.encode(StringEscapeUtils.unescapeHtml4(ticket.group(1)), UTF_8);
    }

    /** What a reader sees, on one line. */
    public String text() {
      return StringUtils.normalizeSpace(
          StringEscapeUtils.unescapeHtml4(body.replaceAll("<[^>]*>", " ")));
    }

    /** The hidden fields of the form that is posted to a path. */
    public String form(String action) {
      Matcher form =
          Pattern.compile("(?s)method=\"post\" action=\"" + action + "\">(.*?)</form>")
              .matcher(body);
      assertThat(form.find()).as("a form for %s in %s", action, body).isTrue();
      return Pattern.compile("type=\"hidden\" name=\"([^\"]*)\" value=\"([^\"]*)\"")
          .matcher(form.group(1))
          .results()
          .map(
              field ->
                  field.group(1)
                      + "="
                      + URLEncoder.encode(StringEscapeUtils.unescapeHtml4(field.group(2)), UTF_8))
          .collect(joining("&"));
    }
  }

  /** Not signed in. */
  public static ConsoleClient of(String address) {
    return new ConsoleClient(URI.create(address).getPort(), List.of());
  }

  public static ConsoleClient signedIn(String address) throws IOException {
    String head = of(address).get("/?" + URI.create(address).getQuery()).head();
    return of(address).with("Cookie: " + head.replaceFirst("(?is).*set-cookie: ([^;]*);.*", "$1"));
  }

  public ConsoleClient with(String... more) {
    return new ConsoleClient(port, Stream.concat(headers.stream(), Stream.of(more)).toList());
  }

  public Reply get(String path) throws IOException {
    return send("GET " + path, "");
  }

  public Reply post(String path, String form) throws IOException {
    return send("POST " + path, form);
  }

  /** Asks until the page has some text. */
  public Reply await(String path, String text) throws IOException {
    Instant limit = Instant.now().plus(Duration.ofMinutes(4));
    Reply reply = get(path);
    while (!(reply.body() + reply.text()).contains(text) && Instant.now().isBefore(limit)) {
      Background.pause(Duration.ofMillis(300));
      reply = get(path);
    }
    assertThat(reply.body().contains(text) ? text : reply.text()).contains(text);
    return reply;
  }

  /** Previews a new backfill, and presses one of its buttons. Returns what was sent. */
  public String begin(String button, String fields) throws IOException {
    String form = await("/new?" + fields, "id=\"run\"").press(button, fields);
    assertThat(post("/new", form).status()).isEqualTo(303);
    return form;
  }

  /** Confirms an action with what its page shows. */
  public Reply confirm(String path, String reason) throws IOException {
    return post(path, await(path, "id=\"confirm\"").form(path) + "&reason=" + reason);
  }

  private Reply send(String line, String body) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      List<String> lines =
          new ArrayList<>(
              List.of(line + " HTTP/1.1", "Connection: close", "Content-Length: " + body.length()));
      lines.addAll(headers);
      if (headers.stream().noneMatch(header -> header.startsWith("Host:"))) {
        lines.add("Host: 127.0.0.1:" + port);
      }
      socket
          .getOutputStream()
          .write((String.join("\r\n", lines) + "\r\n\r\n" + body).getBytes(UTF_8));
      String[] reply =
          new String(socket.getInputStream().readAllBytes(), UTF_8).split("\r\n\r\n", 2);
      return new Reply(Integer.parseInt(reply[0].split(" ", 3)[1]), reply[0], reply[1]);
    }
  }
}
