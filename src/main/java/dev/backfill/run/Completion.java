package dev.backfill.run;

import dev.backfill.api.Result;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.plan.Merged;
import java.util.List;
import java.util.stream.Stream;

/**
 * How a command that writes has ended.
 *
 * @param next the commands that take up what it left, without the pipeline's flags
 */
public record Completion(Result result, Action action, List<String> next) {
  /** Nothing was left to do. */
  public static Completion idle(String id, Action action, String note) {
    return new Completion(
        new Result(id, Status.SUCCEEDED, List.of(), List.of(note)), action, List.of());
  }

  public Completion and(Completion later) {
    return new Completion(
        Merged.of(result, later.result),
        action,
        Stream.concat(next.stream(), later.next.stream()).distinct().toList());
  }

  public Completion noting(Status status, String note) {
    return new Completion(
        Merged.of(result, new Result(result.id(), status, List.of(), List.of(note))), action, next);
  }
}
