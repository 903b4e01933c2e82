package dev.backfill.cli;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.report.JsonReport;
import dev.backfill.report.TextReport;
import dev.backfill.run.Listener;
import dev.backfill.run.Preview;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A command's answer. Only the form that is asked for is made.
 *
 * @param next the command that takes up what this one left, without the pipeline's flags
 */
record Reply(
    Status status,
    Function<TextReport, String> text,
    Function<JsonReport, String> json,
    @Nullable String next) {
  static Reply of(Function<TextReport, String> text, Function<JsonReport, String> json) {
    return new Reply(Status.SUCCEEDED, text, json, null);
  }

  static Reply sentences(List<String> sentences) {
    return of(text -> text.sentences(sentences), json -> json.sentences(sentences));
  }

  static Reply plan(Preview preview) {
    return of(text -> text.plan(preview), json -> json.plan(preview));
  }

  /** Of a comparison, which leaves nothing to take up. */
  static Reply finding(Result result, BiFunction<TextReport, Result, String> form) {
    return new Reply(
        result.status(), text -> form.apply(text, result), json -> json.result(result), null);
  }

  /** Of a command that writes; {@code again} is the command that continues it. */
  static Reply outcome(Result result, Listener.Action action, String again) {
    String next =
        switch (result.status()) {
          case STAGED -> "publish " + result.id();
          case INCOMPLETE, FAILED, CHECK_FAILED -> again;
          case OVERTAKEN -> "status";
          case SUCCEEDED, PLANNED, REFUSED -> null;
        };
    return new Reply(
        result.status(), text -> text.result(result, action), json -> json.result(result), next);
  }
}
