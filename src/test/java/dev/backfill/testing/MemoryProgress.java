package dev.backfill.testing;

import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.state.progress.ProgressLine;
import dev.backfill.state.progress.ProgressStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Progress in memory. Views of one list of lines stand for processes that share a state folder. */
public final class MemoryProgress implements ProgressStore {
  private final List<ProgressLine> lines;
  private final Map<String, String> locations;
  private final Map<String, String> relocated;
  private final Ledger ledger = new Ledger();
  private int folded;

  public MemoryProgress() {
    this(new ArrayList<>(), Map.of(), Map.of());
  }

  public MemoryProgress(
      List<ProgressLine> lines, Map<String, String> locations, Map<String, String> relocated) {
    this.lines = lines;
    this.locations = locations;
    this.relocated = relocated;
  }

  @Override
  public Ledger ledger() {
    lines.subList(folded, lines.size()).forEach(line -> line.addTo(ledger, locations));
    folded = lines.size();
    return ledger;
  }

  @Override
  public long append(Function<Ledger, Append> decide) {
    long sequence = lines.isEmpty() ? 1 : lines.get(lines.size() - 1).sequence() + 1;
    lines.addAll(ProgressLine.of(sequence, decide.apply(ledger()), relocated));
    return sequence;
  }

  @Override
  public List<Entry> entriesOf(String id) {
    return lines.stream()
        .map(ProgressLine::entry)
        .filter(entry -> entry != null && entry.backfillId().equals(id))
        .toList();
  }
}
