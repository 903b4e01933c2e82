package dev.backfill.compute;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Reason;
import dev.backfill.api.Status;
import dev.backfill.bind.BoundTable;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Expiry;
import dev.backfill.rows.Summaries;
import dev.backfill.rows.Summary;
import dev.backfill.spark.Background;
import dev.backfill.state.Scratch;
import dev.backfill.table.Replacement;
import dev.backfill.table.StoredRows;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Partitions that are computed together and go into one commit: their rows, and what became of
 * each.
 */
public final class Batch implements AutoCloseable {
  private final BoundTable table;
  private final Scratch scratch;
  private final Ledger ledger;
  private final CompletableFuture<StoredRows> stored;
  private final List<String> pieces = new ArrayList<>();
  private final NavigableMap<Partition, Summary> summaries = new TreeMap<>();
  private final Map<Partition, Map<String, InputMark>> marks = new HashMap<>();
  private final NavigableMap<Partition, Failure> failures = new TreeMap<>();
  private final Map<String, Long> rowsWithoutTime = new TreeMap<>();
  private final Map<Partition, String> expired = new TreeMap<>();
  private final @Nullable CompletableFuture<StoredRows> inProduction;
  private final Set<Partition> incomplete = new HashSet<>();
  private final Set<Partition> awaitingCapture = new HashSet<>();
  private final Map<Partition, Evidence> renamed = new HashMap<>();
  private long strayRows;

  /** Why a partition's rows must not be written. */
  public record Failure(Status status, String message) {}

  /**
   * Starts to read the stored rows beside the computation.
   *
   * @param original in an environment, the table in production, against which the change is told
   */
  Batch(
      BoundTable table,
      StoredTable baseline,
      @Nullable StoredTable original,
      List<Partition> partitions,
      Scratch scratch,
      Ledger ledger) {
    this.ledger = ledger;
    this.table = table;
    this.scratch = scratch;
    this.inProduction =
        original == null
            ? null
            : Background.start(
                () -> StoredRows.read(original, table.spec(), table.layout(), partitions));
    this.stored =
        Background.start(() -> StoredRows.hold(baseline, table.spec(), table.layout(), partitions));
  }

  public BoundTable table() {
    return table;
  }

  Scratch scratch() {
    return scratch;
  }

  public StoredRows stored() {
    return Background.await(stored);
  }

  void add(QueryOutput output, InputReadings readings) {
    pieces.addAll(output.pieces());
    incomplete.addAll(output.incomplete());
    summaries.putAll(output.summaries());
    output
        .summaries()
        .keySet()
        .forEach(partition -> marks.put(partition, readings.marks(partition)));
    output.summaries().keySet().stream()
        .filter(readings::awaitsCapture)
        .forEach(awaitingCapture::add);
    output.errors().forEach((partition, message) -> fail(partition, Status.FAILED, message));
    readings
        .rowsWithoutTime()
        .forEach((input, count) -> rowsWithoutTime.merge(input, count, Math::max));
    strayRows += output.strayRows();
  }

  /** Adds stored rows under new names. They are still what their {@code evidence} says. */
  void addRenamed(QueryOutput output, Map<Partition, Evidence> evidence) {
    pieces.addAll(output.pieces());
    summaries.putAll(output.summaries());
    evidence.forEach((partition, earlier) -> marks.put(partition, earlier.inputs()));
    renamed.putAll(evidence);
  }

  /** A sound partition whose rows came from the query. */
  public Optional<Partition> computedAnew() {
    return sound().stream().filter(partition -> !renamed.containsKey(partition)).findFirst();
  }

  /**
   * Forgets all that follows the first partition which is not going to be written, since it was
   * computed from that one's rows.
   */
  void endAtFirstSetback() {
    Stream.concat(failures.keySet().stream(), expired.keySet().stream())
        .min(Comparator.naturalOrder())
        .ifPresent(
            first ->
                Stream.of(summaries, failures, expired)
                    .forEach(found -> found.keySet().removeIf(one -> one.compareTo(first) > 0)));
  }

  void fail(Partition partition, Status status, String message) {
    if (!expired.containsKey(partition)) {
      failures.putIfAbsent(partition, new Failure(status, message));
    }
  }

  /** A rebuild replaces every row, so no partition can keep its own. */
  void lose(Partition partition, Expiry.Loss loss) {
    if (loss.isExpiry() && !table.awaitsRebuild()) {
      expired.put(partition, loss.cause());
    } else {
      fail(partition, Status.FAILED, loss.message());
    }
  }

  /** Those that keep their rows, each with the cause. */
  public Map<Partition, String> expired() {
    return expired;
  }

  public NavigableMap<Partition, Failure> failures() {
    return failures;
  }

  public List<Partition> sound() {
    return summaries.keySet().stream()
        .filter(partition -> !failures.containsKey(partition) && !expired.containsKey(partition))
        .toList();
  }

  public Replacement replacement(List<Partition> partitions) {
    return new Replacement(
        table.shape(),
        QueryOutput.rows(scratch, pieces, table.layout()),
        partitions,
        new Summaries(summaries));
  }

  public Optional<Impact> impact(Partition partition) {
    return Optional.ofNullable(summaries.get(partition))
        .map(
            fresh ->
                new Impact(
                    (inProduction == null ? stored() : Background.await(inProduction))
                        .of(partition)
                        .totals(),
                    fresh.totals()));
  }

  public boolean isUnchanged(Partition partition) {
    return Optional.ofNullable(summaries.get(partition))
        .filter(fresh -> fresh.digest().matches(stored().of(partition).digest()))
        .isPresent();
  }

  public Evidence evidence(Partition partition, Instant asOf) {
    Evidence earlier = renamed.get(partition);
    Evidence.Remainder remainder =
        incomplete.contains(partition)
            ? new Evidence.Remainder(
                requireNonNull(table.part()).flags(), whyRestIsStale(partition))
            : null;
    return new Evidence(
        table.model().logic(),
        requireNonNull(marks.get(partition)),
        earlier == null ? asOf : earlier.asOf(),
        (earlier == null ? table.model().isOpen(partition, asOf) : earlier.open())
            || awaitingCapture.contains(partition)
            || (remainder != null && awaitsLoad(partition)),
        stored().snapshotId(),
        requireNonNull(summaries.get(partition)).digest(),
        stored().of(partition).digest(),
        impact(partition).orElseThrow(),
        remainder);
  }

  private Reason whyRestIsStale(Partition partition) {
    Entry last = ledger.lastWrite(table.name(), partition).orElse(null);
    if (last == null || last.kind() == Entry.Kind.UNDONE) {
      return last == null ? Reason.MISSING : Reason.UNDONE;
    }
    Evidence before = last.requireEvidence();
    if (!before.logic().equals(table.model().logic())) {
      return Reason.LOGIC_CHANGED;
    }
    if (!before.digest().matches(stored().of(partition).digest())) {
      return Reason.TARGET_CHANGED;
    }
    return before.remainder() == null ? Reason.INPUT_CHANGED : before.remainder().reason();
  }

  /**
   * A part of a partition's rows must not pass for its load, which the scheduled run still owes.
   */
  private boolean awaitsLoad(Partition partition) {
    return ledger
        .lastSuccess(table.name(), partition)
        .map(entry -> entry.requireEvidence().open())
        .orElseGet(() -> stored().of(partition).isEmpty());
  }

  /** Where a partial backfill keeps rows that the query does not give. */
  public List<Partition> incomplete() {
    return sound().stream().filter(incomplete::contains).toList();
  }

  /** By column, the partitions whose old or new rows hold a NaN or an infinity in it. */
  public Map<String, Set<Partition>> notFinite() {
    Map<String, Set<Partition>> found = new TreeMap<>();
    summaries.forEach(
        (partition, fresh) ->
            Stream.of(fresh, stored().of(partition))
                .flatMap(summary -> summary.totals().notFinite().keySet().stream())
                .forEach(
                    column ->
                        found.computeIfAbsent(column, key -> new TreeSet<>()).add(partition)));
    return found;
  }

  public long strayRows() {
    return strayRows;
  }

  public Map<String, Long> rowsWithoutTime() {
    return rowsWithoutTime;
  }

  @Override
  public void close() {
    stored.thenAccept(StoredRows::release).exceptionally(unread -> null).join();
  }
}
