package dev.backfill.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import dev.backfill.config.Pipeline;
import dev.backfill.report.ControlCharacters;
import dev.backfill.report.HtmlReport;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.IOUtils;

/**
 * Renders pages. Every value is escaped, and rid of secrets and control characters, in one place.
 */
final class Templates {
  private final DefaultMustacheFactory factory;
  private final Startup startup;
  private final Map<String, Response> assets;

  Templates(Startup startup, UnaryOperator<String> redact) {
    this.startup = startup;
    // The library would ask the thread's class loader, which under spark-submit may not know this
    // jar.
    this.factory =
        new DefaultMustacheFactory(name -> new StringReader(resource(name))) {
          @Override
          public void encode(String value, Writer writer) {
            super.encode(String.join("\n", ControlCharacters.lines(redact.apply(value))), writer);
          }
        };
    this.assets =
        Map.of(
            "/console.css",
            new Response(
                200, "text/css", HtmlReport.styleSheet() + resource("console.css"), Map.of()),
            "/console.js",
            new Response(200, "text/javascript", resource("console.js"), Map.of()),
            "/htmx.js",
            new Response(
                200,
                "text/javascript",
                resource("/META-INF/resources/webjars/htmx.org/2.0.10/dist/htmx.min.js"),
                Map.of()));
  }

  Optional<Response> asset(String path) {
    return Optional.ofNullable(assets.get(path));
  }

  Response page(int status, View view, Visit visit, Watcher.Known known) {
    Pipeline pipeline = known.pipeline();
    view.put("address", visit.address())
        .put("user", visit.user())
        .put("mayAct", visit.isOperator() && known.problem() == null)
        .put("isViewer", !visit.isOperator())
        .put("formToken", visit.formToken())
        .put("once", Gatekeeper.randomText())
        .put("problem", known.problem())
        .put("pipeline", FilenameUtils.getBaseName(pipeline.location()))
        .put("environment", pipeline.environment())
        .put("at-" + (visit.path().equals("/") ? "overview" : visit.path().substring(1)), true)
        .put("inFull", startup.inFull().apply(String.valueOf(view.values.get("command"))));
    return Response.html(
        status, render("layout", view.put("content", render(view.template, view))));
  }

  /** It names nothing of the pipeline, since the visitor may not be signed in. */
  Response rejection(Rejection rejection) {
    return Response.html(
        rejection.status,
        render(
            "rejection",
            new View("rejection", rejection.title, "").put("explanation", rejection.getMessage())));
  }

  private String render(String template, View view) {
    return factory
        .compile(template + ".mustache")
        .execute(new StringWriter(), view.values)
        .toString();
  }

  private static String resource(String name) {
    try {
      return IOUtils.toString(requireNonNull(Templates.class.getResource(name), name), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
