package dev.backfill.io;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkThrowable;

/** Finds what a user needs in Spark's nested exceptions. */
public final class Errors {
  private static final int LONGEST = 900;
  private static final Pattern WRAPPER =
      Pattern.compile(
          "^(Job aborted|\\[?TASK_WRITE_FAILED|Exception thrown in awaitResult|Multiple failures)");

  private Errors() {}

  public static <T> Optional<T> find(Throwable error, Class<T> type) {
    return ExceptionUtils.getThrowableList(error).stream()
        .filter(type::isInstance)
        .map(type::cast)
        .findFirst();
  }

  public static boolean mentions(Throwable error, String text) {
    return ExceptionUtils.getThrowableList(error).stream()
        .anyMatch(cause -> String.valueOf(cause.getMessage()).contains(text));
  }

  /** The same without the pipeline's secrets, and so safe to store and show. */
  public static String describe(Throwable error, Pipeline pipeline) {
    return pipeline.redact(describe(error));
  }

  /** The message of the most telling cause, without plans and stack frames. */
  public static String describe(Throwable error) {
    Optional<BackfillException> ours = find(error, BackfillException.class);
    if (ours.isPresent()) {
      return ours.get().getMessage();
    }
    Optional<String> mismatch = DeltaMismatch.behind(error);
    if (mismatch.isPresent()) {
      return mismatch.get();
    }
    Throwable root = requireNonNullElse(ExceptionUtils.getRootCause(error), error);
    Throwable telling =
        ExceptionUtils.getThrowableList(error).stream()
            .filter(
                cause ->
                    cause instanceof SparkThrowable
                        && !WRAPPER.matcher(String.valueOf(cause.getMessage())).find())
            .findFirst()
            .orElse(root);
    String text = firstLine(telling);
    return text.contains(firstLine(root)) ? text : text + " (" + firstLine(root) + ")";
  }

  private static String firstLine(Throwable error) {
    String line =
        requireNonNullElse(error.getMessage(), error.getClass().getSimpleName())
            .strip()
            .lines()
            .findFirst()
            .orElse("")
            .replace("[USER_RAISED_EXCEPTION] ", "")
            .replaceAll(" ?SQLSTATE: \\w+;?", "")
            // ANSI mode is always on, so Spark's advice to turn it off would mislead.
            .replaceAll(" If necessary set \"spark.sql.ansi.enabled\".*", "");
    return line.length() > LONGEST ? line.substring(0, LONGEST) + "..." : line;
  }
}
