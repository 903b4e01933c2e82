package dev.backfill.source.text;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A piece's records, each as its cells in the schema's order: strings from CSV, nodes from JSON,
 * null for none.
 */
interface Records extends Closeable {
  /** Null at the end. */
  @Nullable Object @Nullable [] next() throws IOException;

  /** The line of the file on which the last record began. */
  long line();

  /** What was passed over as a title, though it has a record's shape. */
  default List<@Nullable Object[]> aboveHeader() {
    return List.of();
  }
}
