package dev.backfill.plan;

import static java.util.Objects.requireNonNull;

import dev.backfill.api.Outcome;
import dev.backfill.api.Request;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Ledger;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The one stage in which nights collect what they would have changed in frozen periods. It follows
 * from the ledger alone, so a night that dies before staging leaves nothing undone for good.
 *
 * @param scope by table, the partitions that it holds or is to take in
 */
public record WaitingStage(Request request, Map<String, List<Window>> scope) {

  /** Empty if none is open, and nothing is withheld that has not been declined. */
  public static Optional<WaitingStage> of(Ledger ledger, List<TableModel> tables, Instant now) {
    Optional<BackfillRecord> open = open(ledger);
    Map<String, List<Window>> scope =
        new TreeMap<>(open.map(BackfillRecord::scope).orElse(Map.of()));
    Set<String> named =
        new TreeSet<>(open.map(stage -> stage.request().selection().tables()).orElse(List.of()));
    for (TableModel table : tables) {
      Frozen frozen = new Frozen(ledger, table, now);
      List<Partition> waiting =
          frozen.withheld().keySet().stream()
              .filter(partition -> ledger.declinedIn(table.name(), partition).isEmpty())
              .toList();
      if (!waiting.isEmpty()) {
        named.add(table.name());
        scope.put(
            table.name(),
            Windows.of(scope.getOrDefault(table.name(), List.of()))
                .plus(Windows.covering(waiting))
                .list());
      }
    }
    // A night that leaves out one of its tables leaves the stage to one that has them all.
    if (named.isEmpty() || !tables.stream().map(TableModel::name).toList().containsAll(named)) {
      return Optional.empty();
    }
    Window all =
        named.stream()
            .flatMap(table -> scope.getOrDefault(table, List.of()).stream())
            .reduce(Window::span)
            .orElseThrow();
    ZoneId zone = tables.get(0).zone();
    Request request =
        Request.builder()
            .range(
                LocalDate.ofInstant(all.start(), zone).toString(),
                LocalDate.ofInstant(all.end().minusSeconds(1), zone).toString())
            .tables(named.toArray(String[]::new))
            .stage()
            .continueOnFailure()
            .id(open.map(BackfillRecord::id).orElseGet(() -> BackfillIds.forWaitingStage(ledger)))
            .reason("What the scheduled run would have changed in frozen periods")
            .build();
    return Optional.of(new WaitingStage(request, scope));
  }

  public static Optional<BackfillRecord> open(Ledger ledger) {
    return ledger.backfills().stream()
        .filter(stage -> stage.kind() == BackfillRecord.Kind.RESTATEMENT && stage.isOpen())
        .findFirst();
  }

  public String id() {
    return requireNonNull(request.id());
  }

  /** Whether it is complete, and no publish has begun, which must be able to finish. */
  public boolean mayBeDropped(Ledger ledger) {
    return open(ledger)
        .filter(
            stage ->
                stage.state() == BackfillRecord.State.STAGED
                    && stage.acts().stream().noneMatch(act -> act.kind() == Act.Kind.PUBLISH))
        .isPresent();
  }

  /** The staged rows that would replace others in a frozen partition, by table and partition. */
  public Map<List<String>, Digest> changes(Ledger ledger, List<TableModel> tables, Instant now) {
    Map<List<String>, Digest> changes = new HashMap<>();
    for (TableModel table : tables) {
      Frozen frozen = new Frozen(ledger, table, now);
      ledger
          .unpublished(table, id())
          .forEach(
              (partition, staged) -> {
                if (frozen.holds(partition)
                    && staged.requireEvidence().outcome() != Outcome.UNCHANGED) {
                  changes.put(
                      List.of(table.name(), partition.id()), staged.requireEvidence().digest());
                }
              });
    }
    return changes;
  }
}
