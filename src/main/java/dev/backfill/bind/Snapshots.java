package dev.backfill.bind;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.col;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Captures;
import dev.backfill.query.Labels;
import dev.backfill.table.StoredTable;
import dev.backfill.time.Partition;
import dev.backfill.time.RunClock;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** The snapshots that a selection involves, and which capture of each a partition sees. */
public final class Snapshots {
  private final Map<String, SnapshotTable> tables = new LinkedHashMap<>();
  private final Reading reading;

  /**
   * How a command reads snapshots.
   *
   * @param ledger production's, which has the captures
   * @param captures whether the command captures them, or shows what one would do that does
   * @param latest as {@link Selection#latest}
   * @param basis by table and partition, the evidence whose pins are carried on
   */
  record Reading(
      Supplier<Ledger> ledger,
      RunClock clock,
      boolean captures,
      List<String> latest,
      BiFunction<String, Partition, Optional<Evidence>> basis) {}

  Snapshots(Reading reading) {
    this.reading = reading;
  }

  void bind(SnapshotQuery query, StoredTable table, Instant began) {
    SnapshotTable snapshot =
        new SnapshotTable(
            query, table, reading.ledger(), reading.clock(), began, reading.captures());
    if (reading.captures()) {
      // Now, so that a night leaves out just the tables that read it.
      snapshot.captures();
    }
    tables.put(query.spec().name(), snapshot);
  }

  public List<SnapshotTable> all() {
    return List.copyOf(tables.values());
  }

  public Optional<SnapshotTable> find(String name) {
    return Optional.ofNullable(tables.get(name));
  }

  public Ledger ledger() {
    return reading.ledger().get();
  }

  private SnapshotTable get(String name) {
    return requireNonNull(tables.get(name), name);
  }

  /** Whether a partition would now see other rows than it did. */
  boolean differs(String snapshot, Partition partition, InputMark mark) {
    Captures captures = get(snapshot).captures();
    return !captures
        .rowsAt(captures.seenBy(partition, pinOf(snapshot, mark.pinned())))
        .matches(mark.digest());
  }

  private @Nullable Instant pinOf(String snapshot, @Nullable Instant recorded) {
    return reading.latest().contains(snapshot)
        ? get(snapshot).captures().digests().lastKey()
        : recorded;
  }

  private @Nullable Instant pinOf(String snapshot, String table, Partition partition) {
    return pinOf(
        snapshot,
        reading
            .basis()
            .apply(table, partition)
            .map(evidence -> evidence.pins().get(snapshot))
            .orElse(null));
  }

  /** What the partitions of one batch see of a snapshot. It is settled here, once. */
  public Seen seenBy(String table, List<Partition> partitions, String snapshot) {
    Map<Partition, Optional<Instant>> pins = new HashMap<>();
    partitions.forEach(
        partition -> pins.put(partition, Optional.ofNullable(pinOf(snapshot, table, partition))));
    return new Seen(get(snapshot), get(snapshot).captures(), pins);
  }

  /** A snapshot as a batch sees it. */
  public record Seen(
      SnapshotTable snapshot, Captures captures, Map<Partition, Optional<Instant>> pins) {
    private @Nullable Instant pinOf(Partition partition) {
      return requireNonNull(pins.get(partition)).orElse(null);
    }

    private Instant captureOf(Partition partition) {
      return captures.seenBy(partition, pinOf(partition));
    }

    public boolean isSameFor(List<Partition> partitions) {
      Digest first = captures.rowsAt(captureOf(partitions.get(0)));
      return partitions.stream()
          .allMatch(partition -> captures.rowsAt(captureOf(partition)).matches(first));
    }

    /**
     * For several partitions that see different rows, in the form that only a labelled query takes.
     */
    public Dataset<Row> rows(List<Partition> partitions) {
      List<Instant> seen = partitions.stream().map(this::captureOf).toList();
      return isSameFor(partitions)
          ? snapshot.rowsAt(seen.get(0))
          : Labels.versions(
              SnapshotTable.validBetween(
                  snapshot.versions(), Collections.min(seen), Collections.max(seen)),
              snapshot.visible(),
              col(SnapshotTable.FROM),
              col(SnapshotTable.TO),
              seen);
    }

    public InputMark mark(Partition partition) {
      Instant capture = captureOf(partition);
      return new InputMark(
          "",
          "the capture of " + capture.truncatedTo(ChronoUnit.SECONDS),
          captures.rowsAt(capture),
          List.of(),
          "",
          null,
          pinOf(partition),
          null);
    }
  }
}
