package dev.backfill.run;

import dev.backfill.api.Reason;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.ProgressTable;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One backfill's voice in the progress table: its claims, its outcomes and its state. */
final class Journal {
  private final Workspace workspace;
  private final Header header;
  private final List<Entry> deferred = new ArrayList<>();
  private final Map<Entry, Entry> confirmations;
  private final Set<List<String>> yielded = new HashSet<>();
  private long claimSequence = Long.MAX_VALUE;

  /** The confirmations, by the success that each renews, go along with the next append. */
  Journal(Workspace workspace, Header header, Map<Entry, Entry> confirmations) {
    this.workspace = workspace;
    this.header = header;
    this.confirmations = confirmations;
  }

  String id() {
    return header.id();
  }

  /**
   * Announces the backfill, and claims the plan's work. A scheduled run yields what another
   * backfill has claimed since it planned.
   */
  void claim(Plan plan, List<Header> alongside) {
    Instant now = workspace.time();
    claimSequence =
        append(
            ledger -> {
              yielded.clear();
              List<Entry> claims = new ArrayList<>();
              for (TablePlan table : plan.tables()) {
                for (TablePlan.Work work : table.work()) {
                  if (header.kind() == Header.Kind.SCHEDULED
                      && ledger
                          .claimant(table.table(), work.partition())
                          .filter(other -> other.kind() != Header.Kind.SCHEDULED)
                          .isPresent()) {
                    yielded.add(List.of(table.table(), work.partition().id()));
                  } else {
                    claims.add(
                        new Entry(
                            id(),
                            table.table(),
                            work.partition().id(),
                            Entry.Kind.PENDING,
                            work.reason(),
                            now,
                            null,
                            null,
                            null));
                  }
                }
              }
              return new ProgressTable.Append(
                  Stream.concat(alongside.stream(), Stream.of(header)).toList(), claims);
            });
  }

  /** Announces a backfill that writes no table, and so claims nothing. */
  void announce() {
    append(ledger -> ProgressTable.Append.of(header));
  }

  boolean hasYielded(String table, Partition partition) {
    return yielded.contains(List.of(table, partition.id()));
  }

  /** The partitions that a later run has claimed, or an undo has taken. */
  List<Partition> lost(String table, List<Partition> partitions) {
    Ledger ledger = workspace.ledger();
    return partitions.stream().filter(partition -> isLost(ledger, table, partition.id())).toList();
  }

  /** An undo takes every claim, also those of partitions that it has found no backup of. */
  private boolean isLost(Ledger ledger, String table, String partitionId) {
    return ledger.isClaimedAfter(table, partitionId, claimSequence) || ledger.isUndone(id());
  }

  /** Whether someone has asked that no further batch start. The tally is told why. */
  boolean mustStop(Tally tally) {
    Optional<String> why = reasonToStop();
    why.ifPresent(tally::note);
    return why.isPresent();
  }

  private Optional<String> reasonToStop() {
    if (workspace.surroundings().stopRequested().getAsBoolean()) {
      return Optional.of("Stopped on request.");
    }
    return workspace
        .ledger()
        .header(id())
        .filter(
            current ->
                current.state() == Header.State.CANCELLED || current.state() == Header.State.UNDONE)
        .map(current -> "Stopped, because the backfill was cancelled or undone.");
  }

  Entry entry(
      String table,
      Partition partition,
      Entry.Kind kind,
      @Nullable Reason reason,
      Instant startedAt,
      @Nullable String error,
      @Nullable Evidence evidence) {
    return new Entry(
        id(), table, partition.id(), kind, reason, startedAt, workspace.time(), error, evidence);
  }

  /** For an entry that is not worth a commit of its own. */
  void defer(Entry entry) {
    deferred.add(entry);
  }

  /**
   * Appends the entries whose partitions this backfill still holds.
   *
   * @param ending the state that it is in once all of them are recorded
   * @return the ids of the partitions that were left out
   */
  Set<String> record(List<Entry> entries, Header.@Nullable State ending) {
    Set<String> lost = new HashSet<>();
    append(
        ledger -> {
          Predicate<Entry> isLost = entry -> isLost(ledger, entry.table(), entry.partition());
          lost.clear();
          entries.stream().filter(isLost).map(Entry::partition).forEach(lost::add);
          List<Header> headers =
              ending == null || !lost.isEmpty()
                  ? List.of()
                  : ledger
                      .header(id())
                      .filter(
                          current ->
                              current.state() != ending
                                  && (current.isOpen() || current.state() == Header.State.QUEUED))
                      .map(current -> current.in(ending))
                      .stream()
                      .toList();
          return new ProgressTable.Append(
              headers,
              Stream.concat(deferred.stream(), entries.stream()).filter(isLost.negate()).toList());
        });
    deferred.clear();
    return lost;
  }

  private long append(Function<Ledger, ProgressTable.Append> decide) {
    long sequence =
        workspace
            .progress()
            .append(
                ledger -> {
                  ProgressTable.Append own = decide.apply(ledger);
                  Set<List<String>> spokenOf =
                      own.entries().stream()
                          .filter(entry -> entry.kind() != Entry.Kind.SKIPPED)
                          .map(entry -> List.of(entry.table(), entry.partition()))
                          .collect(Collectors.toSet());
                  // A confirmation must not bring back a success that something newer has replaced.
                  Stream<Entry> renewed =
                      confirmations.entrySet().stream()
                          .filter(
                              pair ->
                                  ledger.isLatest(pair.getKey())
                                      && !spokenOf.contains(
                                          List.of(
                                              pair.getKey().table(), pair.getKey().partition())))
                          .map(Map.Entry::getValue);
                  return new ProgressTable.Append(
                      own.headers(), Stream.concat(renewed, own.entries().stream()).toList());
                });
    confirmations.clear();
    return sequence;
  }
}
