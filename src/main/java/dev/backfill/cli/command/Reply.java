package dev.backfill.cli.command;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.report.json.JsonReport;
import dev.backfill.report.text.TextReport;
import dev.backfill.run.Completion;
import dev.backfill.status.Preview;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * A command's answer. Only the form that is asked for is made.
 *
 * @param next the commands that take up what this one left, without the pipeline's flags
 */
public record Reply(
    Status status,
    Function<TextReport, String> text,
    Function<JsonReport, String> json,
    List<String> next) {
  static Reply of(Function<TextReport, String> text, Function<JsonReport, String> json) {
    return new Reply(Status.SUCCEEDED, text, json, List.of());
  }

  static Reply sentences(List<String> sentences) {
    return of(text -> text.sentences(sentences), json -> json.sentences(sentences));
  }

  static Reply plan(Preview preview) {
    return of(text -> text.plan(preview), json -> json.plan(preview));
  }

  /** Of a diff or a verification, which suggests no next command. */
  static Reply comparison(Result result, BiFunction<TextReport, Result, String> form) {
    return new Reply(
        result.status(), text -> form.apply(text, result), json -> json.result(result), List.of());
  }

  /** Of a command that writes, or of its dry run. */
  static Reply outcome(Completion done) {
    return new Reply(
        done.result().status(), text -> text.result(done), json -> json.result(done), done.next());
  }
}
