package dev.backfill.source.text;

import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.UnescapedQuoteHandling;
import java.io.StringReader;
import org.jspecify.annotations.Nullable;

/** Sets up univocity's parser from a source's options. */
final class CsvSyntax {
  static final int MOST_COLUMNS = 20_480;

  private CsvSyntax() {}

  /** The delimiter that the source states, or else the one that the library detects in the text. */
  static String delimiterOf(String text, TextSettings settings) {
    String stated = settings.delimiter();
    if (stated != null) {
      return stated;
    }
    CsvParserSettings detecting = options(",", settings);
    detecting.setDelimiterDetectionEnabled(true, ',', ';', '\t', '|');
    CsvParser parser = new CsvParser(detecting);
    parser.beginParsing(new StringReader(text + "\n"));
    parser.stopParsing();
    return parser.getDetectedFormat().getDelimiterString();
  }

  /** For a file's head, where a stray quote or a cut record is no fault. */
  static CsvParser lenient(String delimiter, TextSettings settings) {
    return new CsvParser(options(delimiter, settings));
  }

  static CsvParser strict(String delimiter, TextSettings settings) {
    CsvParserSettings options = options(delimiter, settings);
    options.setUnescapedQuoteHandling(UnescapedQuoteHandling.RAISE_ERROR);
    options.setMaxCharsPerColumn(settings.longestCell());
    return new CsvParser(options);
  }

  static boolean isBlank(@Nullable String[] cells, int from) {
    for (int i = from; i < cells.length; i++) {
      String cell = cells[i];
      if (cell != null && !cell.isBlank()) {
        return false;
      }
    }
    return true;
  }

  private static CsvParserSettings options(String delimiter, TextSettings settings) {
    CsvParserSettings options = new CsvParserSettings();
    options.getFormat().setDelimiter(delimiter);
    options.getFormat().setQuote(settings.quote());
    options.getFormat().setQuoteEscape(settings.escape());
    options.getFormat().setLineSeparator("\n");
    options.getFormat().setComment(settings.comment());
    options.setCommentProcessingEnabled(settings.comment() != '\0');
    options.setIgnoreLeadingWhitespaces(settings.isOn("ignoreLeadingWhiteSpace"));
    options.setIgnoreTrailingWhitespaces(settings.isOn("ignoreTrailingWhiteSpace"));
    options.setSkipEmptyLines(false);
    options.setMaxColumns(MOST_COLUMNS);
    options.setMaxCharsPerColumn(-1);
    options.setErrorContentLength(0);
    options.setInputBufferSize(32 * 1024);
    options.setReadInputOnSeparateThread(false);
    return options;
  }
}
