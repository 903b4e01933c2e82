package dev.backfill.state;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The progress table's rows that still bear on the ledger. Kept in a file, they spare the next
 * command a Spark job. The file is only a copy: it counts while the table is at the very commit
 * that it names.
 */
final class ProgressCache {
  private static final String FILE = "/progress-recap.bin.gz";

  private final FileAccess storage;
  private final String state;
  private final Ledger ledger = new Ledger();
  private final Map<String, String> locations;
  private final Map<List<String>, ProgressLine> added = new LinkedHashMap<>();
  private List<ProgressLine> loaded = List.of();
  private @Nullable StatsByBackfill efforts = StatsByBackfill.of(Map.of());
  private long sequence;

  ProgressCache(FileAccess storage, String state, Map<String, String> locations) {
    this.storage = storage;
    this.locations = locations;
    this.state = state;
  }

  Ledger ledger() {
    return ledger;
  }

  /** The number of the last append. */
  long sequence() {
    return sequence;
  }

  /** Absent where only the table can tell them. */
  Optional<Map<String, ProgressTable.RunStats>> efforts() {
    return Optional.ofNullable(efforts).map(known -> Map.copyOf(known.totals()));
  }

  /** Takes the efforts that the table shows at this very sequence. */
  void setEfforts(Map<String, ProgressTable.RunStats> totals) {
    efforts = StatsByBackfill.of(totals);
  }

  /** Takes all lines of the next append. */
  void addAppend(List<ProgressLine> lines) {
    lines.forEach(this::add);
    if (efforts != null
        && !efforts.add(lines.stream().flatMap(line -> Stream.ofNullable(line.entry())).toList())) {
      efforts = null;
    }
  }

  /** Takes the last line of a subject from the table, where others may have been passed over. */
  void addLatest(ProgressLine line) {
    add(line);
    efforts = null;
  }

  private void add(ProgressLine line) {
    line.addTo(ledger, locations);
    List<String> subject = line.subject();
    added.remove(subject);
    added.put(subject, line);
    sequence = line.sequence();
  }

  /** False if the file is absent, torn or of another commit. */
  boolean load(String stamp) {
    LedgerCheckpoint recap = stamp.isEmpty() ? null : read(stamp).orElse(null);
    if (recap == null) {
      return false;
    }
    loaded = recap.lines();
    efforts = recap.efforts();
    for (ProgressLine line : loaded) {
      line.addTo(ledger, locations);
      sequence = line.sequence();
    }
    return true;
  }

  private Optional<LedgerCheckpoint> read(String stamp) {
    try {
      return storage.readCopy(state + FILE).flatMap(bytes -> RecapReader.read(bytes, stamp));
    } catch (RuntimeException e) {
      return Optional.empty();
    }
  }

  void save(String stamp) {
    List<ProgressLine> lines =
        Stream.concat(
                loaded.stream().filter(line -> !added.containsKey(line.subject())),
                added.values().stream())
            .toList();
    storage.writeCopy(
        state + FILE,
        RecapWriter.write(
            new LedgerCheckpoint(stamp, lines, efforts == null ? null : efforts.toKeep(ledger))));
  }
}
