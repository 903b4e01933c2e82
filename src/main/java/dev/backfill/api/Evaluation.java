package dev.backfill.api;

/** How a batch of partitions is computed. */
public enum Evaluation implements Labelled {
  /** One query for the whole batch, proved to give each partition's own answer. */
  SPAN,
  PER_PARTITION
}
