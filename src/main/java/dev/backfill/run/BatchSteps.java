package dev.backfill.run;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.Reason;
import dev.backfill.api.Request;
import dev.backfill.api.Status;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Header;
import dev.backfill.state.Scratch;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One batch from start to end: compute, check, back up, commit, record. A staged batch commits to
 * its stage instead.
 */
final class BatchSteps {
  private static final int ATTEMPTS = 3;

  private final Workspace workspace;
  private final Planning planning;
  private final Request request;
  private final Table table;
  private final Journal journal;
  private final Tally tally;
  private final Header.@Nullable State ending;
  private final Replacer replacer;

  /** How a batch ended, and how many rows it delivered. */
  record Ending(boolean failed, long rows) {}

  /** What is to be recorded of a batch. */
  private record Verdicts(
      Map<Partition, Evidence> delivered,
      Map<Partition, Batch.Failure> failures,
      Map<Partition, Impact> refusedImpacts) {
    static Verdicts allFailed(List<Partition> partitions, Status status, String message) {
      return new Verdicts(
          Map.of(),
          partitions.stream()
              .collect(
                  Collectors.toMap(
                      partition -> partition, partition -> new Batch.Failure(status, message))),
          Map.of());
    }
  }

  BatchSteps(
      Workspace workspace,
      Planning planning,
      Table table,
      Journal journal,
      Tally tally,
      Header.@Nullable State ending) {
    this.workspace = workspace;
    this.planning = planning;
    this.request = planning.request();
    this.table = table;
    this.journal = journal;
    this.tally = tally;
    this.ending = ending;
    this.replacer = Replacer.of(workspace, journal.id(), table.spec(), table.target());
  }

  Ending run(List<Partition> partitions) {
    Instant startedAt = workspace.time();
    Verdicts verdicts = null;
    for (int attempt = 1; verdicts == null; attempt++) {
      verdicts = attempt(held(partitions), attempt < ATTEMPTS).orElse(null);
    }
    record(verdicts, startedAt);
    return new Ending(
        !verdicts.failures().isEmpty(),
        verdicts.delivered().values().stream()
            .mapToLong(evidence -> evidence.digest().rows())
            .sum());
  }

  /** Empty if another backfill's commit came between, and claims are to decide who goes on. */
  private Optional<Verdicts> attempt(List<Partition> partitions, boolean mayRepeat) {
    if (partitions.isEmpty()) {
      return Optional.of(new Verdicts(Map.of(), Map.of(), Map.of()));
    }
    workspace.label(table.name(), partitions);
    try (Scratch scratch = workspace.store().scratch(journal.id());
        Batch batch = new Batch(table, partitions, scratch)) {
      try {
        new Computation(
                workspace,
                planning.tables(),
                request,
                batch,
                new ExpiryGuard(
                    workspace.ledger(), planning.tables(), table.model(), this::wasEmptied))
            .fill(partitions);
        workspace.listener().reached(Listener.Step.CHECKED, table.name());
        Verdicts verdicts = deliver(batch);
        tally.count(batch);
        return Optional.of(verdicts);
      } catch (RowsChanged e) {
        return mayRepeat
                && (request.stage() || replacer.onlyBackfillsCommittedSince(batch.stored()))
            ? Optional.empty()
            : Optional.of(
                Verdicts.allFailed(
                    held(partitions),
                    Status.OVERTAKEN,
                    e.getMessage()
                        + " Nothing of this batch was written. Run again to replace that writer's rows."));
      } catch (Exception e) {
        return Optional.of(
            Verdicts.allFailed(held(partitions), Status.FAILED, workspace.describe(e)));
      }
    }
  }

  private Verdicts deliver(Batch batch) {
    Map<Partition, Impact> refused = new HashMap<>();
    batch
        .failures()
        .keySet()
        .forEach(
            partition ->
                batch.impact(partition).ifPresent(impact -> refused.put(partition, impact)));
    boolean whole = batch.failures().isEmpty();
    List<Partition> sound =
        whole || (request.pace().continueOnFailure() && (request.stage() || !table.awaitsRebuild()))
            ? held(batch.sound())
            : List.of();
    Map<Partition, Evidence> delivered = new TreeMap<>();
    sound.forEach(
        partition -> delivered.put(partition, batch.evidence(partition, workspace.dataTime())));
    if (!sound.isEmpty() && request.stage()) {
      planning.stage().put(table, batch.replacement(sound));
    } else if (!sound.isEmpty()) {
      Map<Partition, String> stamps = replacer.replace(batch.stored(), batch.replacement(sound));
      delivered.replaceAll(
          (partition, evidence) ->
              evidence.restamped(evidence.inputs(), requireNonNull(stamps.get(partition))));
    }
    return new Verdicts(delivered, batch.failures(), refused);
  }

  private void record(Verdicts verdicts, Instant startedAt) {
    String name = table.name();
    Map<Partition, Reason> reasons = tally.waiting(name);
    List<Entry> entries = new ArrayList<>();
    verdicts
        .delivered()
        .forEach(
            (partition, evidence) ->
                entries.add(
                    request.stage()
                        ? journal.entry(
                            name,
                            partition,
                            Entry.Kind.STAGED,
                            reasons.get(partition),
                            startedAt,
                            null,
                            evidence)
                        : journal.entry(
                            name,
                            partition,
                            Entry.Kind.SUCCESS,
                            reasons.get(partition),
                            startedAt,
                            null,
                            replacer.sinceFirstWrite(partition, evidence))));
    verdicts
        .failures()
        .forEach(
            (partition, failure) -> {
              // A failure on record would have the next scheduled run overwrite the other writer's
              // rows.
              if (failure.status() != Status.OVERTAKEN) {
                entries.add(
                    journal.entry(
                        name,
                        partition,
                        request.stage() ? Entry.Kind.STAGE_FAILED : Entry.Kind.FAILED,
                        reasons.get(partition),
                        startedAt,
                        failure.message(),
                        null));
              }
            });
    Set<String> lost =
        journal.record(entries, tally.isCompleteAfter(verdicts.delivered().size()) ? ending : null);
    workspace.listener().reached(Listener.Step.RECORDED, name);
    verdicts
        .failures()
        .forEach(
            (partition, failure) ->
                tally.fail(
                    name,
                    partition,
                    failure.status(),
                    failure.message(),
                    verdicts.refusedImpacts().get(partition)));
    verdicts
        .delivered()
        .forEach(
            (partition, evidence) ->
                tally.settleUnlessLost(
                    name,
                    partition,
                    request.stage() ? Outcome.STAGED : Tally.outcomeOf(evidence),
                    evidence.impact(),
                    lost));
  }

  /** Those that no later run has claimed; the others are given up. */
  private List<Partition> held(List<Partition> partitions) {
    Set<Partition> lost = new HashSet<>(journal.lost(table.name(), partitions));
    lost.stream()
        .filter(tally.waiting(table.name())::containsKey)
        .forEach(partition -> tally.lose(table.name(), partition));
    return partitions.stream().filter(partition -> !lost.contains(partition)).toList();
  }

  private boolean wasEmptied(String upstream, Partition partition) {
    return request.stage()
        && workspace
            .ledger()
            .staged(upstream, partition, journal.id())
            .filter(entry -> entry.proof().digest().rows() == 0)
            .isPresent();
  }
}
