package dev.backfill.testing;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.backfill.api.Reason;
import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.ledger.Digest;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.plan.InputModel;
import dev.backfill.plan.Observations;
import dev.backfill.plan.RowCounts;
import dev.backfill.plan.TableModel;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import dev.backfill.time.Windows;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;

/** Tables and observations for tests of planning, which need no Spark. */
public final class Models {
  private Models() {}

  public static Pipeline pipeline(String keys) {
    return PipelineLoader.load(
        "/pipeline.conf",
        location -> "backfill {\nstate = state\n" + keys + "\n}",
        List.of(),
        Map.of());
  }

  /** Stored rows as a function gives them, and inputs that have changed where a test says so. */
  public record Observed(BiFunction<String, Partition, Digest> stored, Set<String> changedInputs)
      implements Observations {
    public Observed(BiFunction<String, Partition, Digest> stored) {
      this(stored, Set.of());
    }

    @Override
    public Map<Partition, Reason> changes(TableModel table, Map<Partition, Evidence> finished) {
      return changed(table, finished, (evidence, rows) -> evidence.digest().equals(rows));
    }

    @Override
    public Set<Partition> changedBy(
        List<InputModel> inputs, TableModel table, Map<Partition, Evidence> finished) {
      return finished.keySet().stream()
          .filter(
              partition ->
                  !inputs.isEmpty() && changedInputs.contains(table.name() + " " + partition))
          .collect(toSet());
    }

    @Override
    public Map<Partition, Reason> changesSinceStaging(
        TableModel table, Map<Partition, Evidence> staged, String backfillId) {
      return changed(table, staged, Evidence::expects);
    }

    private Map<Partition, Reason> changed(
        TableModel table, Map<Partition, Evidence> recorded, BiPredicate<Evidence, Digest> holds) {
      Map<Partition, Reason> changes = new HashMap<>();
      recorded.forEach(
          (partition, evidence) -> {
            if (changedInputs.contains(table.name() + " " + partition)) {
              changes.put(partition, Reason.INPUT_CHANGED);
            } else if (!holds.test(evidence, stored.apply(table.name(), partition))) {
              changes.put(partition, Reason.TARGET_CHANGED);
            }
          });
      return changes;
    }

    @Override
    public Optional<Window> storedExtent(String table) {
      return Optional.empty();
    }

    @Override
    public Map<Partition, Digest> stored(String table, Collection<Partition> partitions) {
      return partitions.stream()
          .collect(toMap(partition -> partition, partition -> stored.apply(table, partition)));
    }

    @Override
    public boolean mayHaveLost(InputModel input, InputMark mark, Window window) {
      return false;
    }

    @Override
    public RowCounts count(InputModel input, Windows windows, Grain unit) {
      return new RowCounts(windows, unit, new TreeMap<>());
    }

    @Override
    public Optional<Instant> firstTimestamp(String source) {
      return Optional.empty();
    }

    @Override
    public Windows matching(String input, String predicate) {
      return Windows.NONE;
    }
  }
}
