package dev.backfill.run.commit;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Reason;
import dev.backfill.event.Action;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.ledger.Transition;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TablePlan;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.time.Partition;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes one command's claims and outcomes to the progress table, and sees who overtakes it. */
public final class Journal {
  private final ProgressStore progress;
  private final Clock clock;
  private final String id;
  private final Action action;
  private final Map<Entry, Entry> confirmations;
  private final List<Entry> findings;
  private final List<Entry> deferred = new ArrayList<>();
  private final Map<String, String> createdTables = new HashMap<>();
  private final Set<List<String>> yielded = new HashSet<>();
  private long claimSequence = Long.MAX_VALUE;
  private @Nullable BackfillRecord asBegun;
  private @Nullable BackfillRecord latest;

  /**
   * The confirmations, by the success that each renews, and the findings go along with the next
   * append.
   */
  public Journal(
      ProgressStore progress,
      Clock clock,
      String id,
      Action action,
      Map<Entry, Entry> confirmations,
      List<Entry> findings) {
    this.findings = new ArrayList<>(findings);
    this.progress = progress;
    this.clock = clock;
    this.id = id;
    this.action = action;
    this.confirmations = new LinkedHashMap<>(confirmations);
  }

  public String id() {
    return id;
  }

  public Action action() {
    return action;
  }

  Ledger ledger() {
    return progress.ledger();
  }

  /** The backfill as of this command's last append. */
  public Optional<BackfillRecord> record() {
    return Optional.ofNullable(latest);
  }

  /** Records the transition and claims the plan's work. A stage writes no table, so claims none. */
  public void begin(Transition transition, Plan plan) {
    Instant now = clock.instant();
    long sequence =
        append(
            ledger -> {
              List<BackfillRecord> headers = transition.applyTo(ledger);
              BackfillRecord own = headers.get(headers.size() - 1);
              asBegun = own;
              yielded.clear();
              List<Entry> claims = new ArrayList<>();
              for (TablePlan table :
                  action == Action.STAGE ? List.<TablePlan>of() : plan.tables()) {
                for (TablePlan.Work work : table.work()) {
                  if (mustYield(own, ledger.claimant(table.table(), work.partition()))) {
                    yielded.add(List.of(table.table(), work.partition().id()));
                  } else {
                    claims.add(
                        new Entry(
                            id,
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
              return new ProgressStore.Append(headers, claims);
            });
    claimSequence = action == Action.STAGE ? Long.MAX_VALUE : sequence;
  }

  /** A scheduled run leaves what another backfill has claimed since it planned. */
  private static boolean mustYield(BackfillRecord own, Optional<BackfillRecord> claimant) {
    return own.kind() == BackfillRecord.Kind.SCHEDULED
        && claimant.filter(other -> other.kind() != BackfillRecord.Kind.SCHEDULED).isPresent();
  }

  public boolean hasYielded(String table, Partition partition) {
    return yielded.contains(List.of(table, partition.id()));
  }

  /** Those that no later command has claimed. An undo of this backfill takes them all. */
  public List<Partition> stillHeld(String table, Collection<Partition> partitions) {
    Ledger ledger = ledger();
    return partitions.stream().filter(partition -> !isLost(ledger, table, partition.id())).toList();
  }

  private boolean isLost(Ledger ledger, String table, String partitionId) {
    return ledger.isClaimedAfter(table, partitionId, claimSequence)
        || (asBegun != null && ledger.isUndone(id));
  }

  public boolean isCalledOff() {
    return asBegun != null && ledger().backfill(id).filter(BackfillRecord::isCalledOff).isPresent();
  }

  /** Adds an entry to the next append. */
  public void add(
      String table,
      Partition partition,
      Entry.Kind kind,
      @Nullable Reason reason,
      Instant startedAt,
      @Nullable String error,
      @Nullable Evidence evidence) {
    deferred.add(
        new Entry(
            id, table, partition.id(), kind, reason, startedAt, clock.instant(), error, evidence));
  }

  /** Adds the rows that a frozen partition did not take, and ends the claim on it. */
  public void withhold(String table, Partition partition, Evidence rows) {
    deferred.add(Entry.unowned(table, partition.id(), Entry.Kind.WITHHELD, clock.instant(), rows));
    add(table, partition, Entry.Kind.SKIPPED, null, clock.instant(), null, null);
  }

  /** Whether the table did not exist when the backfill began, and its id is still to be noted. */
  public boolean lacksIdOf(String table) {
    return record()
        .map(record -> record.setup().tables().get(table))
        .filter(identity -> identity.id() == null)
        .isPresent();
  }

  public void addTableId(String table, String tableId) {
    createdTables.put(table, tableId);
  }

  /**
   * Appends the added entries whose partitions this command still holds.
   *
   * @param ending the backfill's state, if all of its work is done with these
   * @return the ids of the table's partitions that were left out
   */
  public Set<String> record(String table, BackfillRecord.@Nullable State ending) {
    Set<String> lost = new HashSet<>();
    append(
        ledger -> {
          Map<Boolean, List<Entry>> isLost =
              deferred.stream()
                  .collect(
                      Collectors.partitioningBy(
                          entry -> isLost(ledger, entry.table(), entry.partition())));
          lost.clear();
          requireNonNull(isLost.get(true)).stream()
              .filter(entry -> entry.table().equals(table) && entry.kind() != Entry.Kind.SKIPPED)
              .forEach(entry -> lost.add(entry.partition()));
          List<BackfillRecord> headers =
              ledger.backfill(id).stream()
                  .flatMap(
                      current ->
                          Stream.of(updated(current, lost.isEmpty() ? ending : null))
                              .filter(next -> !next.equals(current)))
                  .toList();
          return new ProgressStore.Append(headers, requireNonNull(isLost.get(false)));
        });
    deferred.clear();
    return lost;
  }

  private BackfillRecord updated(BackfillRecord current, BackfillRecord.@Nullable State ending) {
    BackfillRecord next = current;
    for (Map.Entry<String, String> table : createdTables.entrySet()) {
      next = next.with(next.setup().withTableId(table.getKey(), table.getValue()));
    }
    if (current.state() == BackfillRecord.State.STAGED
        && deferred.stream().anyMatch(entry -> entry.kind() == Entry.Kind.STAGE_FAILED)) {
      return next.in(BackfillRecord.State.UNFINISHED);
    }
    // A command that has taken up the backfill since has work of its own, and ends it in turn.
    boolean isOurs =
        asBegun != null
            && asBegun.state() == current.state()
            && work(asBegun).equals(work(current));
    return ending != null && isOurs ? next.in(ending) : next;
  }

  private static List<Act> work(BackfillRecord record) {
    return record.acts().stream().filter(act -> act.kind() != Act.Kind.APPROVE).toList();
  }

  private long append(Function<Ledger, ProgressStore.Append> decide) {
    long sequence =
        progress.append(
            ledger -> {
              ProgressStore.Append own = decide.apply(ledger);
              latest =
                  own.headers().stream()
                      .filter(record -> record.id().equals(id))
                      .findFirst()
                      .or(() -> ledger.backfill(id))
                      .orElse(null);
              List<Entry> entries =
                  Stream.concat(findings.stream(), own.entries().stream()).toList();
              Set<List<String>> spokenOf =
                  entries.stream()
                      .filter(entry -> entry.kind() != Entry.Kind.SKIPPED)
                      .map(entry -> List.of(entry.table(), entry.partition()))
                      .collect(Collectors.toSet());
              // A confirmation must not bring back a success that something newer has replaced.
              Stream<Entry> renewed =
                  confirmations.keySet().stream()
                      .filter(
                          old ->
                              ledger.isLatest(old)
                                  && !spokenOf.contains(List.of(old.table(), old.partition())))
                      .map(confirmations::get);
              return new ProgressStore.Append(
                  own.headers(), Stream.concat(renewed, entries.stream()).toList());
            });
    confirmations.clear();
    findings.clear();
    return sequence;
  }
}
