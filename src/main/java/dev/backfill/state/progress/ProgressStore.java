package dev.backfill.state.progress;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import java.util.List;
import java.util.function.Function;

/**
 * The append-only record of claims, outcomes and backfills. An append lands only if its writer has
 * seen all earlier ones, which orders commands without a lock.
 */
public interface ProgressStore {
  /** What to append, decided on the newest ledger. */
  record Append(List<BackfillRecord> headers, List<Entry> entries) {
    public boolean isEmpty() {
      return headers.isEmpty() && entries.isEmpty();
    }
  }

  /** The ledger as of now. */
  Ledger ledger();

  /**
   * Appends what {@code decide} returns. If another writer comes first, it is asked again.
   *
   * @return the append's number
   */
  long append(Function<Ledger, Append> decide);

  /** A backfill's own entries, oldest first, whatever has followed them. */
  List<Entry> entriesOf(String id);

  default void apply(Transition transition) {
    append(ledger -> new Append(transition.applyTo(ledger), List.of()));
  }
}
