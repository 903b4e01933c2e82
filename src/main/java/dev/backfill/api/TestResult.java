package dev.backfill.api;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one of the pipeline file's {@code tests} came out.
 *
 * @param missing the expected rows that the query did not give, each as text
 * @param extra the rows that it gave besides
 * @param error why it gave no rows at all
 * @param notes what may explain a failure, such as given rows outside the window
 */
public record TestResult(
    String name,
    String table,
    List<String> missing,
    List<String> extra,
    @Nullable String error,
    List<String> notes,
    Duration took) {
  public TestResult {
    missing = List.copyOf(missing);
    extra = List.copyOf(extra);
    notes = List.copyOf(notes);
  }

  public boolean passed() {
    return missing.isEmpty() && extra.isEmpty() && error == null;
  }
}
