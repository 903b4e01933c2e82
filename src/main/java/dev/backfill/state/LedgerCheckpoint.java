package dev.backfill.state;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The progress table at one commit, as the next command starts from it.
 *
 * @param lines those that still bear on the ledger
 * @param efforts absent where only the table can tell them
 */
record LedgerCheckpoint(String stamp, List<ProgressLine> lines, @Nullable StatsByBackfill efforts) {
  /** Goes up with any change to what {@link RecapWriter} writes. */
  static final int LAYOUT = 1;
}
