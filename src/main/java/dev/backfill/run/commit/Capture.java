package dev.backfill.run.commit;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Impact;
import dev.backfill.event.Action;
import dev.backfill.event.Event;
import dev.backfill.event.Listener;
import dev.backfill.event.Step;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.plan.Captures;
import dev.backfill.state.progress.ProgressStore;
import dev.backfill.table.RowsChanged;
import dev.backfill.time.Partition;
import java.time.Clock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;

/**
 * Captures a snapshot: sends its changed versions down the commit path, and records the capture,
 * also one that found no change. One that lands without its record shows in the table's own times.
 */
public final class Capture<R> {
  private static final int ATTEMPTS = 5;

  private final ProgressStore progress;
  private final Clock clock;
  private final Listener listener;
  private final History<R> history;

  /** A snapshot's table at one point, and the rows that its query gives now. */
  public interface History<R> {
    String name();

    /** "" if the table does not exist. */
    String snapshotId();

    Captures past();

    /** The time of this capture; empty if a rival's stands in for it. */
    Optional<Instant> pending();

    /** The digest of the query's rows. */
    Digest current();

    Change<R> change(Instant time);

    /** Pins the table again, after this capture or after a rival's. */
    void reload(boolean isOwn);
  }

  /**
   * The versions that are valid before a capture, and what replaces them: the same, some of them
   * closed, and new ones.
   */
  public record Change<R>(
      Sink<R> sink,
      Partition whole,
      R rows,
      Digest before,
      Digest after,
      long opened,
      long closed) {}

  public Capture(ProgressStore progress, Clock clock, Listener listener, History<R> history) {
    this.progress = progress;
    this.clock = clock;
    this.listener = listener;
    this.history = history;
  }

  /** Says what has changed, if anything has. */
  public Optional<String> run() {
    for (int attempt = 1; ; attempt++) {
      try {
        Optional<String> note = history.pending().flatMap(this::at);
        history.reload(true);
        return note;
      } catch (RowsChanged e) {
        if (attempt == ATTEMPTS) {
          throw e;
        }
        history.reload(false);
      }
    }
  }

  private Optional<String> at(Instant time) {
    if (history.past().endsWith(history.current())) {
      record(time, history.snapshotId(), false);
      return Optional.empty();
    }
    Change<R> change = history.change(time);
    Evidence evidence = evidence(time, history.snapshotId(), change.after(), change.before());
    Journal journal = new Journal(progress, clock, "capture", Action.RUN, Map.of(), List.of());
    String after =
        requireNonNull(
                new CommitPath<>(
                        journal,
                        listener,
                        change.sink(),
                        new Delivery<>(
                            history.name(), change.rows(), Map.of(change.whole(), evidence)))
                    .place()
                    .get(change.whole()))
            .targetStamp();
    // The record vouches for the whole history, which any other commit may have edited.
    boolean isAlone =
        change
            .sink()
            .tokensSince(history.snapshotId())
            .filter(tokens -> tokens.count() == 1)
            .isPresent();
    record(time, isAlone ? after : "", true);
    return Optional.of(
        String.format(
            Locale.ROOT,
            "%s was captured at %s. Versions opened: %,d. Closed: %,d.",
            history.name(),
            time.truncatedTo(ChronoUnit.SECONDS),
            change.opened(),
            change.closed()));
  }

  /** With the earlier captures that the ledger lacks, or knows with other rows. */
  private void record(Instant time, String snapshotId, boolean hasCommitted) {
    Captures all = history.past().plus(time, history.current());
    progress.append(
        ledger -> {
          NavigableMap<Instant, Evidence> known = ledger.captures(history.name());
          List<Entry> entries = new ArrayList<>();
          // A partition may have been computed from a later capture by now, and must keep to it.
          if (hasCommitted || known.ceilingKey(time) == null) {
            all.digests()
                .forEach(
                    (at, rows) -> {
                      Evidence recorded = known.get(at);
                      if (recorded == null || !recorded.digest().matches(rows)) {
                        entries.add(
                            Entry.unowned(
                                history.name(),
                                at.toString(),
                                Entry.Kind.CAPTURED,
                                clock.instant(),
                                evidence(at, snapshotId, rows, Digest.EMPTY)));
                      }
                    });
          }
          return new ProgressStore.Append(List.of(), entries);
        });
    listener.on(new Event.StepReached(Step.RECORDED, history.name()));
  }

  private static Evidence evidence(Instant time, String snapshotId, Digest rows, Digest replaced) {
    return new Evidence("", Map.of(), time, false, snapshotId, rows, replaced, Impact.NONE);
  }
}
