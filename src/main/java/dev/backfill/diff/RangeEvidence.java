package dev.backfill.diff;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Impact;
import dev.backfill.api.Outcome;
import dev.backfill.api.PartitionResult;
import dev.backfill.api.TableResult;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** The evidence of every partition in a backfill's range whose figures are known. */
final class RangeEvidence {
  private RangeEvidence() {}

  /** Just after one of its commands. */
  static Map<Partition, Evidence> now(
      Ledger ledger, BackfillRecord backfill, TableResult table, ZoneId zone) {
    Map<String, Impact> computed = table.compared();
    return of(
        backfill,
        table,
        zone,
        partition -> {
          Optional<Evidence> staged =
              ledger.staged(table.name(), partition, backfill.id()).map(Entry::requireEvidence);
          return staged.or(
              () ->
                  ledger
                      .lastWrite(table.name(), partition)
                      .map(
                          written ->
                              computed.containsKey(partition.id())
                                      || isEarlierPart(written, backfill)
                                  ? written.requireEvidence()
                                  : kept(written.requireEvidence())));
        });
  }

  /** A resumed backfill tells of all its work. */
  private static boolean isEarlierPart(Entry written, BackfillRecord backfill) {
    return written.backfillId().equals(backfill.id());
  }

  static Map<Partition, Evidence> of(
      BackfillRecord backfill,
      TableResult table,
      ZoneId zone,
      Function<Partition, Optional<Evidence>> evidence) {
    Set<String> unfinished =
        table.partitions().stream()
            .filter(
                partition ->
                    partition.outcome() == Outcome.FAILED
                        || partition.outcome() == Outcome.BLOCKED
                        || (partition.outcome() == Outcome.PENDING && partition.impact() == null))
            .map(PartitionResult::partition)
            .collect(toSet());
    Grain grain = requireNonNull(backfill.tables().get(table.name())).grain();
    Map<Partition, Evidence> range = new TreeMap<>();
    Stream.concat(
            backfill.scope().getOrDefault(table.name(), List.of()).stream()
                .flatMap(window -> Partition.overlapping(window, grain, zone)),
            table.partitions().stream()
                .flatMap(
                    partition -> Partition.fromId(partition.partition(), grain, zone).stream()))
        .filter(partition -> !unfinished.contains(partition.id()))
        .distinct()
        .forEach(
            partition -> evidence.apply(partition).ifPresent(found -> range.put(partition, found)));
    return range;
  }

  /** Of a partition that needed no work. */
  static Evidence kept(Evidence standing) {
    return standing.replacing(standing.digest(), standing.impact().after());
  }
}
