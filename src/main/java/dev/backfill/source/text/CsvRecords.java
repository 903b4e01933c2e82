package dev.backfill.source.text;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import dev.backfill.api.BackfillException;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.SequenceReader;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The rows of data in a CSV file or a split. A row that does not line up with the header is
 * refused.
 */
final class CsvRecords implements Records {
  /**
   * A sentinel row that is appended to the text. The parser lets an unclosed quote swallow the rest
   * in silence; the sentinel is then missing, which shows it.
   */
  private static final String END = "\uFDD0";

  private static final Pattern TOTAL = Pattern.compile("(?i)(grand |sub-?)?totals?:?|sum:?");
  private static final Pattern AMOUNT = Pattern.compile("[-+(\\p{Sc} ]*\\d[\\d.,' ]*[)%\\p{Sc} ]*");

  private final CsvHeader header;
  private final Reader text;
  private final TextFile file;
  private final TextSettings settings;
  private final CsvParser parser;
  private final long linesBefore;
  private long line;

  /** The text starts at a row of data, after {@code linesBefore} lines of the file. */
  CsvRecords(
      CsvHeader header, Reader text, long linesBefore, TextFile file, TextSettings settings) {
    this.header = header;
    this.text = text;
    this.file = file;
    this.settings = settings;
    this.linesBefore = linesBefore;
    this.parser = CsvSyntax.strict(header.delimiter(), settings);
    try {
      parser.beginParsing(new SequenceReader(text, new StringReader("\n" + END + "\n")));
    } catch (TextParsingException e) {
      throw file.unreadable(e, settings);
    }
  }

  @Override
  public @Nullable Object @Nullable [] next() {
    while (true) {
      @Nullable String[] row = nextRow();
      if (row.length == 1 && END.equals(row[0])) {
        return null;
      }
      if (!CsvSyntax.isBlank(row, 0) && !header.isRepeatedBy(row) && !isSkippedTotal(row)) {
        requireWidth(row);
        return header.pick(row);
      }
    }
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public List<@Nullable Object[]> aboveHeader() {
    return header.above().stream()
        .filter(row -> row.length == header.width())
        .map(header::pick)
        .toList();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(text);
  }

  private @Nullable String[] nextRow() {
    line = linesBefore + parser.getContext().currentLine() + 1;
    String[] row;
    try {
      row = parser.parseNext();
    } catch (TextParsingException e) {
      if (ExceptionUtils.indexOfType(e, IOException.class) >= 0) {
        throw file.unreadable(e, settings);
      }
      throw ExceptionUtils.indexOfType(e, IndexOutOfBoundsException.class) < 0
          ? misplacedQuote()
          : file.fault(
              line,
              "a cell runs on for more than "
                  + settings.longestCell()
                  + " characters, as after a quote that is never closed.",
              "close the quote, or raise " + settings.key("options.maxCharsPerColumn") + ".");
    }
    if (row == null
        || (row.length > 0 && requireNonNullElse(row[row.length - 1], "").endsWith(END + "\n"))) {
      throw misplacedQuote();
    }
    return row;
  }

  private BackfillException misplacedQuote() {
    return file.fault(
        line,
        "a quoted cell is never closed, or has a lone quote inside it.",
        "write a quote inside a cell twice or, under %s, set escape = \"\\\\\" if the file has \\\" for it, or quote = \"\" if it quotes nothing."
            .formatted(settings.key("options")));
  }

  private void requireWidth(@Nullable String[] row) {
    if (row.length > header.width()
        || (row.length < header.width() && !"pad".equalsIgnoreCase(settings.option("shortRows")))
        || (!header.names().isEmpty() && !CsvSyntax.isBlank(row, header.names().size()))) {
      throw file.fault(
          line,
          "it has %d %s, where the file has %d columns: %s."
              .formatted(
                  row.length,
                  row.length == 1 ? "cell" : "cells",
                  header.names().isEmpty() ? header.width() : header.names().size(),
                  shown(row)),
          row.length < header.width()
              ? "if rows leave off their empty last cells, set "
                  + settings.key("options.shortRows")
                  + " = pad. If not, complete or delete the line; if it is the last, the file may be cut short."
              : "put quotes around any value that holds the delimiter, such as \"1,5\".");
    }
  }

  /** A row of sums would count everything twice, but Total can also be a name. */
  private boolean isSkippedTotal(@Nullable String[] row) {
    int label = 0;
    while (requireNonNullElse(row[label], "").isEmpty()) {
      label++;
    }
    String word = requireNonNull(row[label]);
    if ("tTgGsS".indexOf(word.charAt(0)) < 0
        || !TOTAL.matcher(word).matches()
        || CsvSyntax.isBlank(row, label + 1)
        || !Arrays.stream(row)
            .skip(label + 1L)
            .allMatch(cell -> cell == null || cell.isBlank() || AMOUNT.matcher(cell).matches())) {
      return false;
    }
    String choice = settings.option("totalsRow");
    int time = settings.timeIndex() < 0 ? -1 : header.places().get(settings.timeIndex());
    if (choice != null || time == label) {
      return !"keep".equalsIgnoreCase(choice);
    }
    // With no time it lies in no partition, and is reported as such.
    if (time >= 0 && time < row.length && requireNonNullElse(row[time], "").isBlank()) {
      return false;
    }
    throw file.fault(
        line,
        shown(row) + " looks like a row of totals.",
        "set " + settings.key("options.totalsRow") + " to skip, or to keep if it is data.");
  }

  private String shown(@Nullable String[] row) {
    return TextFile.shown(
        Arrays.stream(row)
            .map(cell -> requireNonNullElse(cell, ""))
            .collect(joining(header.delimiter())));
  }
}
