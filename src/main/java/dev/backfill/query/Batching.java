package dev.backfill.query;

/** How a batch of partitions is computed. The rows are the same in each way. */
public sealed interface Batching {
  /** Whether it is known that a partition without windowed rows gives none. */
  public boolean needsInputRows();

  /**
   * The query as it is, on all the windows: no partition's rows can affect another's. Unless it
   * needs input rows, it may also give rows of partitions that were not asked for.
   */
  record Proved(boolean needsInputRows) implements Batching {}

  /** One query, rewritten so that each row carries its partition's label. */
  record Labelled(boolean needsInputRows) implements Batching {}

  /** One query for each, because of something such as "a recursive CTE". */
  record PerPartition(String obstacle) implements Batching {
    @Override
    public boolean needsInputRows() {
      return false;
    }
  }
}
