package dev.backfill.state.progress;

import static java.util.Objects.requireNonNull;

import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A row of the progress table: a backfill's record or an entry, with the number of its append.
 *
 * @param location the entry's table, where {@code --set} had put it elsewhere
 */
public record ProgressLine(
    long sequence,
    @Nullable BackfillRecord record,
    @Nullable Entry entry,
    @Nullable String location) {
  /** {@code relocated} holds the location of each table that {@code --set} has put elsewhere. */
  public static List<ProgressLine> of(
      long sequence, ProgressStore.Append append, Map<String, String> relocated) {
    return Stream.concat(
            append.headers().stream().map(record -> new ProgressLine(sequence, record, null, null)),
            append.entries().stream()
                .map(
                    entry -> new ProgressLine(sequence, null, entry, relocated.get(entry.table()))))
        .toList();
  }

  /**
   * A trial in a sandbox says nothing about the real table, and its ledger leaves such entries out.
   *
   * @param locations where the pipeline has each table
   */
  public void addTo(Ledger ledger, Map<String, String> locations) {
    if (entry == null) {
      ledger.add(requireNonNull(record));
    } else if (location == null || location.equals(locations.get(entry.table()))) {
      ledger.add(sequence, entry);
    }
  }

  /** Of the lines with one key, the ledger depends only on the last. */
  List<String> key() {
    if (entry == null) {
      return List.of(requireNonNull(record).id());
    }
    String owner =
        switch (entry.kind()) {
          case STAGED, STAGE_FAILED, STAGE_EXPIRED -> entry.backfillId();
          case FAILED -> entry.backfillId() + " " + entry.reason();
          default -> "";
        };
    return List.of(
        entry.table(), entry.partition(), String.valueOf(location), entry.kind().name(), owner);
  }
}
