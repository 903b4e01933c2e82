package dev.backfill.report.html;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.function.UnaryOperator;
import org.apache.commons.io.IOUtils;

/** Renders the Mustache templates that lie in a class's package. Every value is escaped. */
public final class Templates {
  private final Class<?> owner;
  private final DefaultMustacheFactory factory;

  /** {@code clean} is applied to each value before it is escaped. */
  public Templates(Class<?> owner, UnaryOperator<String> clean) {
    this.owner = owner;
    // The library would ask the thread's class loader, which under spark-submit or in a notebook
    // may not know this jar.
    this.factory =
        new DefaultMustacheFactory(name -> new StringReader(resource(name))) {
          @Override
          public void encode(String value, Writer writer) {
            super.encode(clean.apply(value), writer);
          }
        };
  }

  public String render(String template, Object values) {
    return factory.compile(template + ".mustache").execute(new StringWriter(), values).toString();
  }

  public String resource(String name) {
    try {
      return IOUtils.toString(requireNonNull(owner.getResource(name), name), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
