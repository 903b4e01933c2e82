package dev.backfill.source.text;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Serializable;
import java.util.Locale;
import java.util.function.Supplier;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.util.LimitInputStream;
import org.jspecify.annotations.Nullable;

/** Opens a source's files as records, on the driver or in a task. */
record TextOpener(TextSettings settings, HadoopSettings hadoop) implements Serializable {
  private static final int HEAD_CHARS = 128 * 1024;

  /** Gives Hadoop's configuration, which cannot itself be sent to a task. */
  interface HadoopSettings extends Supplier<Configuration>, Serializable {}

  /** The start of a file's text, which tells how the rest is laid out. */
  record Head(String text, boolean isAll) {
    static Head read(Reader reader) throws IOException {
      char[] chars = new char[HEAD_CHARS];
      int length = IOUtils.read(reader, chars);
      return new Head(new String(chars, 0, length), length < HEAD_CHARS);
    }
  }

  Head head(TextFile file) throws IOException {
    try (Reader text = text(file)) {
      return Head.read(text);
    }
  }

  /** The records of the whole file. */
  Records records(TextFile file) {
    Reader text = null;
    try {
      text = new BufferedReader(text(file));
      if (settings.json()) {
        return new JsonRecords(text, 0, file, settings);
      }
      text.mark(HEAD_CHARS + 1);
      CsvHeader header = CsvHeader.find(Head.read(text), file, settings);
      text.reset();
      return afterHeader(header, text, file);
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(text);
      throw e instanceof RuntimeException known ? known : file.unreadable(e, settings);
    }
  }

  /** The records of one split. Each split finds the header at the top of its file. */
  Records records(TextFile file, LargeFiles.Split split) {
    try {
      if (settings.json()) {
        requireUnchanged(file);
        return new JsonRecords(split, split.linesBefore(), file, settings);
      }
      CsvHeader header = CsvHeader.find(head(file), file, settings);
      return split.isFirst()
          ? afterHeader(header, split, file)
          : new CsvRecords(header, split, split.linesBefore(), file, settings);
    } catch (IOException e) {
      throw file.unreadable(e, settings);
    }
  }

  @Nullable CompressionCodec codecOf(TextFile file) {
    return new CompressionCodecFactory(hadoop.get())
        .getCodec(new Path(file.path().toString().toLowerCase(Locale.ROOT)));
  }

  private Records afterHeader(CsvHeader header, Reader text, TextFile file) throws IOException {
    IOUtils.skipFully(text, header.bodyStart());
    return new CsvRecords(header, text, header.lines(), file, settings);
  }

  private Reader text(TextFile file) throws IOException {
    requireUnchanged(file);
    CompressionCodec codec = codecOf(file);
    InputStream stored =
        new LimitInputStream(
            file.path().getFileSystem(hadoop.get()).open(file.path()), file.size());
    InputStream plain =
        codec == null || file.size() == 0 ? stored : codec.createInputStream(stored);
    return new LineFeeds(
        new InputStreamReader(
            BOMInputStream.builder().setInputStream(plain).get(), settings.charset().newDecoder()));
  }

  void requireUnchanged(TextFile file) {
    try {
      if (file.path().getFileSystem(hadoop.get()).getFileStatus(file.path()).getLen()
          != file.size()) {
        throw file.fault("it has changed since the run began.", "run again once it is complete.");
      }
    } catch (IOException e) {
      throw file.unreadable(e, settings);
    }
  }

  /**
   * Turns CRLF and CR into LF, since univocity takes one kind of line end and files mix them. A
   * line reader would do it too, but would hold all of a JSON array that is one line.
   */
  private static final class LineFeeds extends Reader {
    private final Reader text;
    private boolean afterReturn;

    LineFeeds(Reader text) {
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
}
