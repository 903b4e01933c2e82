package dev.backfill.source.text;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.Locale;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.util.LimitInputStream;
import org.jspecify.annotations.Nullable;

/** Opens a piece of a file as bytes, text or records. */
final class PieceOpener {
  private static final int HEAD_CHARS = 128 * 1024;

  private final Configuration hadoop;
  private final TextSettings settings;
  private final CompressionCodecFactory codecs;

  PieceOpener(Configuration hadoop, TextSettings settings) {
    this.hadoop = hadoop;
    this.settings = settings;
    this.codecs = new CompressionCodecFactory(hadoop);
  }

  /** The start of a file's text, which tells how the rest is laid out. */
  record Head(String text, boolean isAll) {
    static Head read(Reader reader) throws IOException {
      char[] chars = new char[HEAD_CHARS];
      int length = IOUtils.read(reader, chars);
      return new Head(new String(chars, 0, length), length < HEAD_CHARS);
    }
  }

  boolean isCompressed(Piece piece) {
    return codecOf(piece) != null;
  }

  Records records(Piece piece) throws IOException {
    Reader text = text(piece);
    try {
      if (settings.json()) {
        return new JsonRecords(text, piece, settings);
      }
      Head start = Head.read(text);
      return new CsvRecords(
          CsvHeader.find(piece.isWholeFile() ? start : head(piece), piece, settings),
          start.text(),
          text,
          piece,
          settings);
    } catch (IOException | RuntimeException e) {
      text.close();
      throw e;
    }
  }

  Head head(Piece piece) throws IOException {
    try (Reader text = text(piece.wholeFile())) {
      return Head.read(text);
    }
  }

  InputStream bytes(Piece piece) throws IOException {
    Path path = new Path(piece.path());
    FileSystem fileSystem = path.getFileSystem(hadoop);
    if (fileSystem.getFileStatus(path).getLen() != piece.size()) {
      throw piece.fault("it has changed since the run began.", "run again once it is complete.");
    }
    FSDataInputStream in = fileSystem.open(path);
    if (piece.start() > 0) {
      in.seek(piece.start());
    }
    return new LimitInputStream(in, piece.end() - piece.start());
  }

  private Reader text(Piece piece) throws IOException {
    CompressionCodec codec = codecOf(piece);
    InputStream plain =
        codec == null || piece.size() == 0 ? bytes(piece) : codec.createInputStream(bytes(piece));
    return new LineEnds(
        new InputStreamReader(
            BOMInputStream.builder().setInputStream(plain).get(), settings.charset().newDecoder()));
  }

  private @Nullable CompressionCodec codecOf(Piece piece) {
    return codecs.getCodec(new Path(piece.path().toLowerCase(Locale.ROOT)));
  }
}
