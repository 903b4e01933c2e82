package dev.backfill.source.text;

import java.io.IOException;
import java.io.Reader;

/**
 * Turns CRLF and CR into LF. The CSV library takes one kind of line end for a file, and files mix
 * them.
 */
final class LineEnds extends Reader {
  private final Reader text;
  private boolean afterReturn;

  LineEnds(Reader text) {
    this.text = text;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    int count = text.read(buffer, offset, length);
    int end = offset;
    for (int i = offset; i < offset + count; i++) {
      char next = buffer[i];
      if (next != '\n' || !afterReturn) {
        buffer[end++] = next == '\r' ? '\n' : next;
      }
      afterReturn = next == '\r';
    }
    return count <= 0 ? count : end > offset ? end - offset : read(buffer, offset, length);
  }

  @Override
  public void close() throws IOException {
    text.close();
  }
}
