package dev.backfill.state.progress;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.StateJson;
import dev.backfill.state.progress.ProgressTable.RunStats;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of the progress table that the ledger still depends on. Saved to a file, they spare the
 * next command a Spark job. The file is only a cache, and is valid only while the table is at the
 * commit that it names.
 */
final class LedgerCheckpoint {
  /**
   * What the file holds.
   *
   * @param stamp names the progress table's commit
   * @param stats absent if they must be read from the table
   */
  record Content(
      int format, String stamp, List<ProgressLine> lines, @Nullable StatsByBackfill stats) {}

  /** Avro's encoding has no checksum, so gzip's detects a damaged file. */
  private static final String FILE = "/progress-checkpoint.avro.gz";

  private final FileAccess storage;
  private final String state;
  private final Ledger ledger = new Ledger();
  private final Map<String, String> locations;
  private final Map<List<String>, ProgressLine> added = new LinkedHashMap<>();
  private List<ProgressLine> loaded = List.of();
  private @Nullable StatsByBackfill stats = StatsByBackfill.of(Map.of());
  private long sequence;

  LedgerCheckpoint(FileAccess storage, String state, Map<String, String> locations) {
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

  /** Absent if they must be read from the table. */
  Optional<Map<String, RunStats>> runStats() {
    return Optional.ofNullable(stats).map(known -> Map.copyOf(known.totals()));
  }

  /** Takes the statistics that were read from the table at the present sequence. */
  void setRunStats(Map<String, RunStats> totals) {
    stats = StatsByBackfill.of(totals);
  }

  /** Takes all lines of the next append. */
  void addAppend(List<ProgressLine> lines) {
    lines.forEach(this::add);
    if (stats != null
        && !stats.add(lines.stream().flatMap(line -> Stream.ofNullable(line.entry())).toList())) {
      stats = null;
    }
  }

  /** Takes the newest line of a key. Earlier ones were skipped, so the statistics are lost. */
  void addLatest(ProgressLine line) {
    add(line);
    stats = null;
  }

  private void add(ProgressLine line) {
    line.addTo(ledger, locations);
    List<String> key = line.key();
    added.remove(key);
    added.put(key, line);
    sequence = line.sequence();
  }

  /** False if the file is absent, damaged or of another commit. */
  boolean load(String stamp) {
    if (stamp.isEmpty()) {
      return false;
    }
    Content content =
        storage
            .readGzip(state + FILE)
            .flatMap(bytes -> AvroCodec.decode(bytes, Content.class))
            .filter(
                found -> found.format() == StateJson.FORMAT_VERSION && found.stamp().equals(stamp))
            .orElse(null);
    if (content == null) {
      return false;
    }
    loaded = content.lines();
    stats = content.stats();
    for (ProgressLine line : loaded) {
      line.addTo(ledger, locations);
      sequence = line.sequence();
    }
    return true;
  }

  void save(String stamp) {
    List<ProgressLine> lines =
        Stream.concat(
                loaded.stream().filter(line -> !added.containsKey(line.key())),
                added.values().stream())
            .toList();
    storage.writeGzip(
        state + FILE,
        AvroCodec.encode(
            new Content(
                StateJson.FORMAT_VERSION,
                stamp,
                lines,
                stats == null ? null : stats.pruned(ledger))));
  }
}
