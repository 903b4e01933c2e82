package dev.backfill.source.text;

import static java.util.Objects.requireNonNull;

import dev.backfill.time.Windows;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** The rows of one task's pieces, with one file open at a time. */
final class TaskRows implements Iterator<Row>, Closeable {
  private final Deque<Piece> pieces;
  private final PieceOpener opener;
  private final TextSettings settings;
  private final Windows keep;
  private @Nullable PieceRows open;
  private @Nullable Row ready;

  TaskRows(List<Piece> pieces, Configuration hadoop, TextSettings settings, Windows keep) {
    this.pieces = new ArrayDeque<>(pieces);
    this.opener = new PieceOpener(hadoop, settings);
    this.settings = settings;
    this.keep = keep;
  }

  @Override
  public boolean hasNext() {
    while (ready == null && !pieces.isEmpty()) {
      try {
        if (open == null) {
          open = new PieceRows(pieces.getFirst(), opener, settings, keep);
        }
        @Nullable Object[] values = open.next();
        if (values == null) {
          close();
          pieces.removeFirst();
        } else {
          ready = SparkValues.rowOf(values);
        }
      } catch (IOException e) {
        throw pieces.getFirst().unreadable(e, settings);
      }
    }
    return ready != null;
  }

  @Override
  public Row next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Row row = requireNonNull(ready);
    ready = null;
    return row;
  }

  @Override
  public void close() throws IOException {
    if (open != null) {
      open.close();
      open = null;
    }
  }
}
