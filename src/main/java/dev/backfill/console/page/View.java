package dev.backfill.console.page;

import dev.backfill.console.server.QueryCache.Answer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A page before it is rendered: its template, and the values that it is filled with. */
final class View {
  final String template;
  final Map<String, Object> values = new HashMap<>();

  /** {@code command} does the same on the command line, less the pipeline's flags. */
  View(String template, String title, String command) {
    this.template = template;
    put("title", title).put("command", command);
  }

  View put(String name, @Nullable Object value) {
    if (value != null) {
      values.put(name, value);
    }
    return this;
  }

  /** While the answer is pending, the page says so and asks again. */
  View await(Answer<?> answer, String meanwhile) {
    if (answer.isPending()) {
      live(1);
    }
    return put("pending", answer.isPending())
        .put("waitingWords", meanwhile)
        .put("error", answer.isPending() ? null : answer.error());
  }

  /** The page asks again after so many seconds, or sooner. */
  View live(int seconds) {
    values.merge("every", seconds, (one, other) -> Math.min((Integer) one, (Integer) other));
    return this;
  }
}
