package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.plan.TableModel;
import dev.backfill.time.Partition;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The tables of one backfill, as a run needs them. Only what takes rows lies behind it. */
public interface RunTables {
  /** Upstream first. */
  List<TableModel> models();

  Observations observed();

  /** Whether the scheduled run had to leave out a table that cannot be bound. */
  default boolean lacksSome() {
    return false;
  }

  /** What a table's SQL checks read besides the table itself. */
  List<InputModel> checkInputs(String table);

  /** Whether a table's next commit replaces its columns, and so must bring all of its rows. */
  default boolean awaitsRebuild(String table) {
    return false;
  }

  BatchSizer sizer(String table, Pace pace, List<Partition> work);

  /** The rows last until {@code use} returns. */
  void compute(
      String table, List<Partition> partitions, Request request, Consumer<Computed<?>> use);

  /** The tables with a stage's rows over their own. */
  interface Staged extends RunTables {
    /** Refuses a stage whose rows fail today's checks, which may be stricter than they were. */
    void requireChecksPass(BackfillRecord stage);

    /** Moves a table's staged partitions into it, in one commit. */
    void publish(String table, Map<Partition, Evidence> staged, Attempt attempt);
  }
}
