package dev.backfill.console.page;

import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.console.server.Gatekeeper;
import dev.backfill.console.server.Jobs;
import dev.backfill.console.server.QueryCache;
import dev.backfill.console.server.Rejection;
import dev.backfill.console.server.Response;
import dev.backfill.console.server.Visit;
import dev.backfill.console.server.Watcher;
import dev.backfill.report.html.HtmlReport;
import dev.backfill.report.html.Templates;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.Words;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.FilenameUtils;

/**
 * Finds the page at an address and renders it. Every value is escaped, and rid of secrets and
 * control characters, in one place.
 */
public final class Pages {
  /** The address of a table or a backfill: its kind, its name, and perhaps an action. */
  public static final Pattern NAMED =
      Pattern.compile("/(tables|backfills)/([a-z0-9][a-z0-9._-]{0,99})(?:/([a-z]+))?");

  private final ConsoleSettings settings;
  private final Watcher watcher;
  private final QueryCache cache;
  private final Jobs jobs;
  private final Templates templates;
  private final Map<String, Response> assets;

  public Pages(ConsoleSettings settings, Watcher watcher, QueryCache cache, Jobs jobs) {
    this.settings = settings;
    this.watcher = watcher;
    this.cache = cache;
    this.jobs = jobs;
    this.templates =
        new Templates(
            Pages.class, text -> ControlCharacters.block(watcher.pipeline().redact(text)));
    String css = HtmlReport.styleSheet() + templates.resource("console.css");
    String script = templates.resource("console.js");
    String htmx =
        templates.resource("/META-INF/resources/webjars/htmx.org/2.0.10/dist/htmx.min.js");
    this.assets =
        Map.of(
            "/console.css",
            new Response(200, "text/css", css, Map.of()),
            "/console.js",
            new Response(200, "text/javascript", script, Map.of()),
            "/htmx.js",
            new Response(200, "text/javascript", htmx, Map.of()));
  }

  public Optional<Response> asset(String path) {
    return Optional.ofNullable(assets.get(path));
  }

  public Response page(Visit visit) {
    Matcher named = NAMED.matcher(visit.path());
    // The jobs first: one that has ended by now has refreshed the records.
    List<Jobs.State> itsJobs = named.matches() ? jobs.of(named.group(2)) : List.of();
    PageContext context = new PageContext(visit, watcher.latest(), cache, settings);
    if (!named.matches()) {
      return render(
          context,
          switch (visit.path()) {
            case "/" -> new StatusPages(context).overview();
            case "/new" -> NewBackfillPage.of(context);
            case "/history" -> HistoryPage.of(context);
            default -> throw Rejection.notFound("such page");
          });
    }
    if (named.group(1).equals("tables")) {
      return render(context, new StatusPages(context).table(named.group(2)));
    }
    BackfillPage page = new BackfillPage(context, named.group(2));
    return render(
        context,
        named.group(3) == null ? page.overview(itsJobs) : page.confirmation(named.group(3)));
  }

  private Response render(PageContext context, View view) {
    Visit visit = context.visit();
    String problem = context.latest().problem();
    view.put("address", visit.address())
        .put("user", visit.user())
        .put("mayAct", visit.isOperator() && problem == null)
        .put("isViewer", !visit.isOperator())
        .put("lookedAt", Words.second(settings.clock().instant()))
        .put("formToken", visit.formToken())
        .put("once", Gatekeeper.randomText())
        .put("problem", problem)
        .put("pipeline", FilenameUtils.getBaseName(context.pipeline().location()))
        .put("environment", context.pipeline().environment())
        .put("at-" + (visit.path().equals("/") ? "overview" : visit.path().substring(1)), true)
        .put("inFull", settings.inFull().apply(String.valueOf(view.values.get("command"))));
    view.put("content", templates.render(view.template, view.values));
    return Response.html(200, templates.render("layout", view.values));
  }

  /** An error page. It names nothing of the pipeline, since the visitor may not be signed in. */
  public Response rejection(Rejection rejection) {
    View view =
        new View("rejection", rejection.title, "").put("explanation", rejection.getMessage());
    return Response.html(rejection.status, templates.render(view.template, view.values));
  }
}
