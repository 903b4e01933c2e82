package dev.backfill.status;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.bind.BoundPlan;
import dev.backfill.bind.BoundTable;
import dev.backfill.compute.BatchComputer;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Ledger;
import dev.backfill.plan.Plan;
import dev.backfill.plan.TableModel;
import dev.backfill.plan.TablePlan;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** How long a plan will take: start-up once, then the work, and a fifth on top. */
public final class Estimates {
  private static final double MARGIN = 1.2;

  private Estimates() {}

  /**
   * By each table's recorded batch that is nearest in size to its work, since a batch has a fixed
   * cost too.
   */
  public static Optional<Preview.Estimate> fromRecord(
      Ledger ledger, List<TableModel> tables, Plan plan, Duration startUp) {
    Set<String> runs = new HashSet<>();
    double millis = 0;
    for (TablePlan table :
        plan.tables().stream().filter(planned -> !planned.work().isEmpty()).toList()) {
      Optional<TableModel> model =
          tables.stream().filter(candidate -> candidate.name().equals(table.table())).findFirst();
      Optional<List<Entry>> nearest =
          model.stream()
              .flatMap(known -> ledger.known(known).stream())
              .flatMap(partition -> ledger.lastComputed(table.table(), partition).stream())
              .collect(Collectors.groupingBy(Entry::startedAt))
              .values()
              .stream()
              .min(
                  Comparator.comparingDouble(
                      batch -> Math.abs(Math.log((double) batch.size() / table.work().size()))));
      if (nearest.isEmpty()) {
        return Optional.empty();
      }
      Entry sample = nearest.get().get(0);
      runs.add(sample.backfillId());
      double share = (double) table.work().size() / nearest.get().size();
      // Part of a smaller batch's time is fixed, so it shrinks by less than its size.
      millis +=
          Duration.between(sample.startedAt(), requireNonNull(sample.completedAt())).toMillis()
              * (share < 1 ? Math.sqrt(share) : share);
    }
    return runs.isEmpty()
        ? Optional.empty()
        : Optional.of(
            estimate(
                startUp,
                millis,
                runs.size() + (runs.size() == 1 ? " recorded run" : " recorded runs")));
  }

  /** By computing each table's middle partition, and throwing the rows away. */
  public static Optional<Preview.Estimate> fromTrial(BoundPlan bound, Duration startUp) {
    double millis = 0;
    String first = null;
    for (TablePlan plan :
        bound.plan().tables().stream().filter(planned -> !planned.work().isEmpty()).toList()) {
      BoundTable table = bound.tables().get(plan.table());
      Partition partition = plan.partitions().get(plan.work().size() / 2);
      first = requireNonNullElse(first, partition.id());
      // The first time also pays for loading and compiling, which a run does once.
      millis += (double) BatchComputer.trial(bound.tables(), table, partition).toMillis();
      millis +=
          BatchComputer.trial(bound.tables(), table, partition).toMillis()
              * (plan.work().size() - 1.0);
    }
    return first == null
        ? Optional.empty()
        : Optional.of(estimate(startUp, millis, "a trial of " + first));
  }

  static Preview.Estimate estimate(Duration startUp, double workMillis, String basis) {
    return new Preview.Estimate(
        Duration.ofMillis(Math.round((startUp.toMillis() + workMillis) * MARGIN)), basis);
  }
}
