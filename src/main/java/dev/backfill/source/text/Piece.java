package dev.backfill.source.text;

import dev.backfill.api.BackfillException;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Whole records of one file: the bytes from {@code start} up to {@code end}.
 *
 * @param size of the file, when it was listed
 * @param linesBefore the lines of the file that lie before {@code start}
 */
record Piece(
    String path, long size, Map<String, String> folders, long start, long end, long linesBefore)
    implements Serializable {
  static Piece of(TextFile file) {
    return new Piece(
        file.path().toString(), file.size(), new HashMap<>(file.folders()), 0, file.size(), 0);
  }

  /** A file's text as a message shows it: short, and on one line. */
  static String shown(Object text) {
    return '"' + StringUtils.abbreviate(text.toString(), 120).replaceAll("\\p{Cc}", " ") + '"';
  }

  Piece part(long from, long to, long lines) {
    return new Piece(path, size, folders, from, to, lines);
  }

  Piece wholeFile() {
    return part(0, size, 0);
  }

  boolean isWholeFile() {
    return start == 0 && end == size;
  }

  BackfillException fault(String cause, String fix) {
    return BackfillException.refused("Cannot read " + name() + ".", cause, fix);
  }

  BackfillException fault(long line, String cause, String fix) {
    return BackfillException.refused(
        "Cannot read line " + line + " of " + name() + ".", cause, fix);
  }

  /** For a failure below the parser: in storage, decompression or decoding. */
  BackfillException unreadable(Exception error, TextSettings settings) {
    if (ExceptionUtils.indexOfType(error, CharacterCodingException.class) >= 0) {
      return fault(
          "it is not " + settings.charset() + " text.",
          "save it as %s in UTF-8, or set %s, for example to windows-1252 or UTF-16."
              .formatted(settings.json() ? "JSON" : "CSV", settings.key("options.encoding")));
    }
    return BackfillException.refused(
        "Cannot read " + name() + ".",
        ExceptionUtils.getRootCauseMessage(error),
        "check that the file is complete and that you may read it.",
        error);
  }

  private String name() {
    return path.replaceFirst("^file:", "");
  }
}
