package dev.backfill.run;

import dev.backfill.api.Request;
import dev.backfill.event.Listener;
import dev.backfill.ledger.Ledger;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the model test acts on: the tables {@code revenue} and {@code sandbox}, whose rows are
 * numbers, and the commands. Version v of the query gives the row 100 v + d on day d.
 */
interface World {
  /** Other jobs write the rows from here on, which a partial backfill leaves. */
  long FIRST_FOREIGN_ROW = 1_000_000;

  List<Integer> DAYS = List.of(1, 2, 3);
  List<String> TABLES = List.of("revenue", "sandbox");

  /** How the next commit to a table goes wrong. */
  enum Fault {
    REJECTED,
    NO_ANSWER_AND_LOST,
    NO_ANSWER_BUT_LANDED
  }

  record Run(
      String id,
      String table,
      int version,
      List<Integer> days,
      boolean stage,
      int batchSize,
      boolean partial) {
    @Override
    public String toString() {
      return "%s %s v%d %s at %s by %d"
          .formatted(
              (partial ? "partial " : "") + (stage ? "stage" : "run"),
              id,
              version,
              days,
              table,
              batchSize);
    }

    Request request() {
      Request.Builder request =
          Request.builder()
              .id(id)
              .batchSize(batchSize)
              .dates(days.stream().map(day -> "2024-01-0" + day).toArray(String[]::new));
      if (partial) {
        request.tables("revenue").where("total < " + FIRST_FOREIGN_ROW);
      }
      return (stage ? request.stage() : request).build();
    }
  }

  Completion run(Run run, Listener listener);

  /** In these three, {@code table} is a {@code --set} of the table's path, or null for none. */
  Completion resume(String id, String table, Listener listener);

  Completion publish(String id, String table, Listener listener);

  Completion undo(String id, boolean force, String table, Listener listener);

  void cancel(String id);

  void clean();

  /** Returns whether the table's history is gone too. */
  boolean vacuum(String table, boolean mayExpireHistory);

  void appendAsAnotherJob(String table, int day, long row);

  void failNextCommit(String table, Fault fault);

  void mendFaults();

  /** Each day's rows, sorted. */
  Map<Integer, List<Long>> rows(String table);

  /** By backfill. */
  Map<String, Set<Long>> backedUp();

  Ledger ledger();
}
