package dev.backfill.run.commit;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Status;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.io.Errors;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.BackupHistory;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.rows.Summary;
import dev.backfill.table.IncompleteCommit;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one way in which rows reach a table or a stage: read the stored rows at one snapshot, back
 * them up, and commit unless they have changed. {@link Attempt#deliver} then records that. Run,
 * stage, publish and undo all end here.
 */
public final class CommitPath<R> {
  private static final int ATTEMPTS = 3;
  private static final Pattern TOKEN = Pattern.compile("backfill (\\S+) \\S+");

  private final Journal journal;
  private final Listener listener;
  private final Sink<R> sink;
  private final Delivery<R> delivery;
  private final String table;
  private @Nullable IncompleteCommit incomplete;

  public CommitPath(Journal journal, Listener listener, Sink<R> sink, Delivery<R> delivery) {
    this.journal = journal;
    this.listener = listener;
    this.sink = sink;
    this.delivery = delivery;
    this.table = delivery.table();
  }

  /**
   * Puts the rows in place, except in partitions that a later command has claimed.
   *
   * @return the evidence to record for each partition that holds its new rows now
   * @throws RowsChanged if someone else has written to them; nothing was written then
   */
  public Map<Partition, Evidence> place() {
    for (int attempt = 1; ; attempt++) {
      List<Partition> partitions =
          journal.stillHeld(table, new TreeSet<>(delivery.evidence().keySet()));
      if (partitions.isEmpty()) {
        return Map.of();
      }
      Sink.Held<R> held = sink.read(partitions);
      if (!sink.isStage()) {
        requireExpected(held, partitions);
      }
      // Read before the commit, after which nothing may fail.
      Map<Partition, Evidence> placed = evidenceToRecord(held, partitions);
      try {
        String snapshotId = commit(held, partitions);
        if (!sink.isStage()) {
          placed.replaceAll(
              (partition, evidence) -> evidence.restamped(evidence.inputs(), snapshotId));
        }
        return placed;
      } catch (RowsChanged e) {
        if (attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  /** What the commit has left undone, though its rows are in place. */
  public Optional<IncompleteCommit> incomplete() {
    return Optional.ofNullable(incomplete);
  }

  /** The rows to replace must be those that were compared, checked or signed off. */
  private void requireExpected(Sink.Held<R> held, List<Partition> partitions) {
    // A partial backfill's rows hold some of those that it saw, which would undo a rival's work.
    boolean mayReplaceRivals =
        journal.action() == Action.RUN
            && journal
                .record()
                .flatMap(backfill -> backfill.request().selection().partOf(table))
                .isEmpty();
    Map<String, Map<String, List<Digest>>> byRivals = new HashMap<>();
    for (Partition partition : partitions) {
      Evidence evidence = evidenceOf(partition);
      Digest stored = held.of(partition).digest();
      boolean expected =
          evidence.expects(stored)
              || (mayReplaceRivals
                  && byRivals
                      .computeIfAbsent(evidence.targetStamp(), this::writtenByBackfillsSince)
                      .getOrDefault(partition.id(), List.of())
                      .stream()
                      .anyMatch(stored::matches));
      if (!expected) {
        throw new RowsChanged();
      }
    }
  }

  /**
   * A run whose claim we took over may still land the commit that it had begun, and we replace its
   * rows. A commit is a backfill's only if one of its backups holds the same token.
   */
  private Map<String, List<Digest>> writtenByBackfillsSince(String snapshotId) {
    Map<String, List<Digest>> written = new HashMap<>();
    for (String token : sink.tokensSince(snapshotId).orElseGet(Stream::empty).toList()) {
      Matcher parts = TOKEN.matcher(token);
      if (parts.matches() && journal.ledger().backfill(parts.group(1)).isPresent()) {
        sink.backups(parts.group(1)).stream()
            .filter(backup -> token.equals(backup.token()))
            .flatMap(backup -> backup.items().stream())
            .forEach(
                item ->
                    written
                        .computeIfAbsent(item.partition(), id -> new ArrayList<>())
                        .add(item.after()));
      }
    }
    return written;
  }

  /** The evidence with the rows that the backfill's first commit replaced, which undo restores. */
  private Map<Partition, Evidence> evidenceToRecord(Sink.Held<R> held, List<Partition> partitions) {
    BackupHistory history = new BackupHistory(sink.backups(journal.id()), sink::tokensSince);
    Map<Partition, Evidence> all = new TreeMap<>();
    for (Partition partition : partitions) {
      Evidence evidence = evidenceOf(partition);
      Summary stored = held.of(partition);
      all.put(
          partition,
          history.landed(partition.id(), stored.digest()).stream()
              .findFirst()
              .map(
                  first ->
                      evidence.replacing(
                          first.item().before(),
                          sink.standsInForAnother()
                              ? evidence.impact().before()
                              : first.item().totalsBefore()))
              .orElseGet(
                  () ->
                      sink.isStage()
                          ? evidence
                          : evidence.replacing(
                              stored.digest(),
                              sink.standsInForAnother()
                                  ? evidence.impact().before()
                                  : stored.totals())));
    }
    return all;
  }

  /** Returns a snapshot since which nobody else has touched the partitions. */
  private String commit(Sink.Held<R> held, List<Partition> partitions) {
    boolean rebuild = held.isRebuiltBy(delivery.rows());
    List<Partition> changed =
        partitions.stream()
            .filter(
                partition ->
                    rebuild || !held.of(partition).digest().matches(evidenceOf(partition).digest()))
            .toList();
    boolean creates = held.snapshotId().isEmpty();
    if (changed.isEmpty() && !creates) {
      return held.snapshotId();
    }
    String token = "backfill " + journal.id() + " " + UUID.randomUUID();
    Optional<Backup> backup =
        changed.isEmpty()
            ? Optional.empty()
            : held.backUp(journal.id(), items(held, changed), token, rebuild);
    listener.on(new Event.StepReached(Step.BACKED_UP, table));
    String snapshotId;
    try {
      snapshotId = held.replace(delivery.rows(), changed, token);
    } catch (IncompleteCommit e) {
      incomplete = e;
      snapshotId = held.snapshotId();
    } catch (Exception e) {
      if (!hasLanded(held, token, e)) {
        // After an I/O error, the request may still be on its way.
        if (Errors.find(e, IOException.class).isEmpty()) {
          backup.ifPresent(unneeded -> sink.discard(journal.id(), unneeded));
        }
        throw e;
      }
      snapshotId = held.snapshotId();
    }
    listener.on(new Event.StepReached(Step.COMMITTED, table));
    return snapshotId;
  }

  private boolean hasLanded(Sink.Held<R> held, String token, Exception failure) {
    try {
      return !(failure instanceof RowsChanged)
          && sink.tokensSince(held.snapshotId()).orElseThrow().anyMatch(token::equals);
    } catch (Exception e) {
      throw new BackfillException(
          Status.FAILED,
          "Cannot tell whether the commit to " + table + " landed.",
          Errors.describe(failure),
          "repeat the command, which finds out. The old rows are in the backup.",
          failure);
    }
  }

  private Map<Partition, Backup.Item> items(Sink.Held<R> held, List<Partition> changed) {
    Ledger ledger = journal.ledger();
    Map<Partition, Backup.Item> items = new TreeMap<>();
    for (Partition partition : changed) {
      Summary old = held.of(partition);
      Evidence prior =
          Stream.concat(
                  ledger.lastWrite(table, partition).stream(),
                  ledger.lastSuccess(table, partition).stream())
              .map(Entry::requireEvidence)
              .filter(
                  evidence ->
                      evidence.digest().matches(old.digest()) && !evidence.logic().isEmpty())
              .findFirst()
              .orElse(null);
      items.put(
          partition,
          new Backup.Item(
              partition.id(), old.digest(), old.totals(), evidenceOf(partition).digest(), prior));
    }
    return items;
  }

  private Evidence evidenceOf(Partition partition) {
    return requireNonNull(delivery.evidence().get(partition));
  }
}
