package dev.backfill.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.backfill.api.BackfillException;
import dev.backfill.console.page.Actions;
import dev.backfill.console.page.Pages;
import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.QueryCache;
import dev.backfill.console.server.Rejection;
import dev.backfill.console.server.Response;
import dev.backfill.console.server.Visit;
import dev.backfill.console.server.Watcher;
import dev.backfill.io.Errors;
import dev.backfill.spark.Background;
import dev.backfill.status.Records;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.regex.Matcher;

/** The console's server: its limits, its addresses, and the order in which a request is checked. */
public final class Console implements AutoCloseable {
  static final int MOST_BYTES = 16 * 1024;
  private static final int THREADS = 8;

  private static final Map<String, String> EVERY_RESPONSE =
      Map.of(
          "Content-Security-Policy",
              "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
          "X-Content-Type-Options", "nosniff",
          "Referrer-Policy", "same-origin",
          "Cache-Control", "no-store");

  /** The limits of the JDK's server. It takes them only as system properties, read once. */
  private static final Map<String, String> BOUNDS =
      Map.of(
          "jdk.httpserver.maxConnections",
          "128",
          "sun.net.httpserver.maxReqTime",
          "15",
          "sun.net.httpserver.maxRspTime",
          "120",
          "sun.net.httpserver.maxReqHeaderSize",
          "65536",
          "sun.net.httpserver.nodelay",
          "true");

  private final ConsoleSettings settings;
  private final HttpServer server;
  private final ExecutorService threads = Background.pool(THREADS);
  private final Watcher watcher;
  private final QueryCache cache;
  private final Jobs jobs;
  private final Actions actions;
  private final Gatekeeper gatekeeper;
  private final Pages pages;
  private final String address;

  private Console(ConsoleSettings settings, Watcher watcher, HttpServer server, String host) {
    this.settings = settings;
    this.server = server;
    this.watcher = watcher;
    this.cache = new QueryCache(settings.clock());
    this.jobs =
        new Jobs(
            settings,
            id ->
                Optional.ofNullable(watcher.refresh().records().backfills().get(id))
                    .map(Records.Backfill::record));
    this.actions = new Actions(jobs);
    this.pages = new Pages(settings, watcher, cache, jobs);
    int port = server.getAddress().getPort();
    String name =
        server.getAddress().getAddress().isAnyLocalAddress()
            ? "127.0.0.1"
            : host.contains(":") ? "[" + host + "]" : host;
    this.gatekeeper = new Gatekeeper(watcher.pipeline().console(), settings.user(), name, port);
    this.address = gatekeeper.signIn().on("http://" + name + ":" + port + "/");
  }

  /** Port 0 takes any that is free. */
  public static Console start(ConsoleSettings settings, String host, int port) {
    settings.load().get().pipeline().console().requireSafeSignIn();
    Watcher watcher = new Watcher(settings);
    BOUNDS.forEach(System.getProperties()::putIfAbsent);
    HttpServer server;
    try {
      server = HttpServer.create(new InetSocketAddress(host, port), 0);
    } catch (IOException | IllegalArgumentException e) {
      throw BackfillException.refused(
          "Cannot listen on " + host + ":" + port + ".",
          e.getMessage() + ".",
          "pass another --port, or a --host of this machine.",
          e);
    }
    Console console = new Console(settings, watcher, server, host);
    server.setExecutor(console.threads);
    server.createContext("/", console::handle);
    server.start();
    watcher.start();
    return console;
  }

  /** The address to open in a browser, with the sign-in token. */
  public String address() {
    return address;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Response response;
      try {
        response = answer(exchange);
      } catch (Rejection e) {
        response = pages.rejection(e);
      } catch (BackfillException e) {
        response = pages.rejection(new Rejection(400, "Nothing was done", e.getMessage()));
      } catch (RuntimeException e) {
        settings.log().accept("A page failed: " + Errors.describe(e));
        response =
            pages.rejection(new Rejection(500, "This page failed", "The console's log says why."));
      }
      EVERY_RESPONSE.forEach(exchange.getResponseHeaders()::set);
      response.headers().forEach(exchange.getResponseHeaders()::set);
      exchange.getResponseHeaders().set("Content-Type", response.type() + "; charset=utf-8");
      byte[] body =
          exchange.getRequestMethod().equals("HEAD")
              ? new byte[0]
              : response.body().getBytes(UTF_8);
      exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private Response answer(HttpExchange exchange) throws IOException {
    Headers headers = exchange.getRequestHeaders();
    gatekeeper.requireOwnHost(headers);
    String path = String.valueOf(exchange.getRequestURI().getRawPath());
    if (exchange.getRequestURI().toString().length() > MOST_BYTES) {
      throw new Rejection(414, "The address is too long", "It may have 16 KB.");
    }
    if (exchange.getRequestMethod().equals("POST")) {
      gatekeeper.identify(headers, path, Params.NONE);
      byte[] form = exchange.getRequestBody().readNBytes(MOST_BYTES + 1);
      if (form.length > MOST_BYTES) {
        throw new Rejection(413, "The form is too large", "It may have 16 KB. Nothing was done.");
      }
      Visit visit =
          gatekeeper.identify(
              headers, path, Params.parse(new String(form, UTF_8)).unpacked("ticket"));
      gatekeeper.requireOwnForm(
          headers,
          visit,
          visit.isOperator()
              || (path.endsWith("/approve") && watcher.pipeline().namesApprover(visit.user())));
      return post(visit);
    }
    if (!Set.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
      throw new Rejection(405, "Not supported", "The console takes GET and POST.");
    }
    Params params = Params.parse(exchange.getRequestURI().getRawQuery());
    return pages
        .asset(path)
        .or(() -> gatekeeper.admit(path, params))
        .orElseGet(() -> pages.page(gatekeeper.identify(headers, path, params.without("token"))));
  }

  private Response post(Visit visit) {
    Matcher named = Pages.NAMED.matcher(visit.path());
    if (named.matches() && named.group(1).equals("backfills") && named.group(3) != null) {
      return actions.act(visit, named.group(2), named.group(3), watcher.latest());
    }
    if (!visit.path().equals("/new")) {
      throw Rejection.notFound("such form");
    }
    return actions.begin(visit, watcher.latest());
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdown();
    jobs.close();
    cache.close();
    watcher.close();
  }
}
