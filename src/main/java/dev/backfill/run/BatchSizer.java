package dev.backfill.run;

import dev.backfill.api.Pace;
import dev.backfill.bind.BoundTable;
import dev.backfill.bind.BoundTables;
import dev.backfill.plan.InputModel;
import dev.backfill.query.Batching;
import dev.backfill.source.Input;
import dev.backfill.time.Partition;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;

/**
 * Sizes batches so that a small job is one commit, and a crash in a large one loses about ten
 * minutes at most.
 */
final class BatchSizer {
  private static final Duration AIM = Duration.ofMinutes(8);

  /** What one core is sure to scan within the aim, at about 5 MB of Parquet a second. */
  private static final double BYTES_A_CORE = 2.5e9;

  /** Text is parsed, and often compressed. */
  private static final int COST_OF_TEXT = 5;

  private static final int MOST_IN_A_SPAN = 10_000;
  private static final int MOST_QUERIES = 1_000;
  private static final int FIRST_IF_UNKNOWN = 31;
  private static final int MOST_GROWTH = 16;

  private final boolean fixed;
  private final int most;
  private int size;

  /** {@code bytes} is what the work goes through. To be safe, all of it counts as work. */
  BatchSizer(int asked, boolean spans, int work, OptionalLong bytes, int cores) {
    this.fixed = asked > 0;
    this.most = spans ? MOST_IN_A_SPAN : MOST_QUERIES;
    this.size =
        fixed
            ? asked
            : bounded(
                bytes.isEmpty()
                    ? FIRST_IF_UNKNOWN
                    : work * BYTES_A_CORE * cores / Math.max(1, bytes.getAsLong()));
  }

  static BatchSizer of(
      BoundTables tables, BoundTable table, Pace pace, List<Partition> partitions, int cores) {
    int work = partitions.size();
    // Each batch would read all of the input, or all of the table, again.
    boolean atOnce = table.model().readsAll() || !table.spec().checks().unique().isEmpty();
    int asked = pace.batchSize() == 0 && atOnce ? work : pace.batchSize();
    OptionalLong bytes =
        asked > 0 || work <= 1 ? OptionalLong.empty() : bytesOf(tables, table, partitions);
    return new BatchSizer(asked, table.model().obstacle() == null, work, bytes, cores);
  }

  private static OptionalLong bytesOf(BoundTables tables, BoundTable table, List<Partition> work) {
    boolean labelled = table.batching() instanceof Batching.Labelled;
    double total = 0;
    for (InputModel model :
        table.model().inputs().stream()
            .filter(input -> (labelled && !input.isSnapshot()) || input.isWindowed())
            .toList()) {
      boolean isSource = model.role() == InputModel.Role.SOURCE;
      Input input =
          isSource ? tables.input(model.name()) : tables.published(tables.get(model.name()));
      if (isSource && input.bytes().isEmpty()) {
        return OptionalLong.empty();
      }
      total +=
          (labelled ? copiesOf(model, work) : 1.0)
              * input.bytes().orElse(0)
              * (input.isCostly() ? COST_OF_TEXT : 1);
    }
    return OptionalLong.of((long) total);
  }

  /** Labelling repeats a row for each partition that sees it, at worst a whole input's too. */
  static double copiesOf(InputModel input, List<Partition> work) {
    Partition any = work.get(0);
    return input.isWindowed() && !input.readsAll()
        ? Partition.overlapping(input.windowOf(any), any.grain(), any.start().getZone()).count()
        : work.size();
  }

  int next() {
    return size;
  }

  void observe(int partitions, Duration took) {
    if (!fixed) {
      size =
          bounded(
              partitions
                  * Math.min(MOST_GROWTH, (double) AIM.toMillis() / Math.max(1, took.toMillis())));
    }
  }

  private int bounded(double wanted) {
    return (int) Math.max(1, Math.min(most, wanted));
  }
}
