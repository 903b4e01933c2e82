package dev.backfill.source.text;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The records of a file or a split, each as its cells in the schema's order: strings from CSV,
 * nodes from JSON, null for none.
 */
interface Records extends AutoCloseable {
  /** Null at the end. */
  @Nullable Object @Nullable [] next();

  /** Parses to the end, and refuses text that is not whole records. */
  default void skipAll() {
    while (next() != null) {}
  }

  /** The line of the file on which the last record began. */
  long line();

  /** What was passed over as a title, though it has a record's shape. */
  default List<@Nullable Object[]> aboveHeader() {
    return List.of();
  }

  @Override
  void close();
}
