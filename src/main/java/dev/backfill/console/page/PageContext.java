package dev.backfill.console.page;

import dev.backfill.config.Pipeline;
import dev.backfill.console.server.ConsoleSettings;
import dev.backfill.console.server.Params;
import dev.backfill.console.server.QueryCache;
import dev.backfill.console.server.QueryCache.Answer;
import dev.backfill.console.server.Visit;
import dev.backfill.console.server.Watcher;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.status.Records;
import java.util.List;
import java.util.function.BiFunction;

/** What a page is made from: the request, the latest records, and the answers that need Spark. */
record PageContext(Visit visit, Watcher.Latest latest, QueryCache cache, ConsoleSettings settings) {
  Params params() {
    return visit.params();
  }

  Pipeline pipeline() {
    return latest.pipeline();
  }

  BackfillState.User user() {
    boolean mayAct = latest.problem() == null;
    return new BackfillState.User(
        visit.user(),
        mayAct && visit.isOperator(),
        mayAct && (visit.isOperator() || pipeline().namesApprover(visit.user())));
  }

  /**
   * For a plan or a dry run: worked out anew each time that a person asks, and then left as it is.
   */
  QueryCache.Renewal forDecision() {
    return visit.isPoll() ? QueryCache.Renewal.NEVER : QueryCache.Renewal.IF_SHOWN;
  }

  Records records() {
    return latest.records();
  }

  /** The last answer. It is worked out again when the version or the pipeline file changes. */
  <T> Answer<T> ask(
      List<Object> subject,
      Object version,
      QueryCache.Renewal renewal,
      Class<T> type,
      BiFunction<BackfillService, Caller, T> question) {
    return cache.get(
        subject,
        List.of(latest.fileVersion(), version),
        renewal,
        type,
        pipeline(),
        () -> question.apply(latest.service(), settings.reader()));
  }
}
