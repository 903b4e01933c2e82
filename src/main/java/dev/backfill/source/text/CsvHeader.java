package dev.backfill.source.text;

import static java.util.Objects.requireNonNullElse;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import dev.backfill.api.BackfillException;
import dev.backfill.config.Spelling;
import dev.backfill.source.text.TextOpener.Head;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * How one CSV file is laid out. Its header is the first row that names the columns wanted.
 *
 * @param names the header's cells; none for a file without one
 * @param places where each column of the schema is in a row, or -1
 * @param width how many cells each row has
 * @param bodyStart how many characters come before the first row of data
 * @param lines how many lines those are
 * @param above the rows before the header
 */
record CsvHeader(
    String delimiter,
    List<String> names,
    List<Integer> places,
    int width,
    int bodyStart,
    int lines,
    List<String[]> above) {
  private static final int TITLE_LINES = 100;
  private static final int SAMPLE_ROWS = 50;
  private static final int ROWS_TO_TRUST_PADDING = 3;

  static CsvHeader find(Head head, TextFile file, TextSettings settings) {
    try {
      return search(head, file, settings);
    } catch (TextParsingException e) {
      throw file.fault(
          "its first lines are not CSV of at most " + CsvSyntax.MOST_COLUMNS + " columns.",
          "correct "
              + settings.key("format")
              + ", or leave the file out with "
              + settings.key("options.pathGlobFilter")
              + ".");
    }
  }

  private static CsvHeader search(Head head, TextFile file, TextSettings settings) {
    String text = head.text();
    List<String> wanted = List.of(settings.schema().fieldNames());
    if (!settings.isOn("header") || (head.isAll() && text.matches("[\\s,;|]*"))) {
      return absent(text, wanted, file, settings);
    }
    List<String> closest = List.of();
    List<String> fewestMissing = null;
    int start = 0;
    for (int line = 0; line < TITLE_LINES && start < text.length(); line++) {
      int end = endOfLine(text, start);
      String delimiter = CsvSyntax.delimiterOf(text.substring(start, end), settings);
      List<String> names = firstRow(text.substring(start), delimiter, settings);
      List<List<Integer>> found = ColumnNames.findAll(wanted, names);
      List<String> missing =
          IntStream.range(0, wanted.size())
              .filter(i -> found.get(i).isEmpty())
              .mapToObj(wanted::get)
              .filter(name -> settings.isRequired(name, file.folders()))
              .toList();
      if (missing.isEmpty()
          && names.stream().anyMatch(name -> !name.isBlank())
          && text.charAt(start) != settings.comment()) {
        return at(head, start, delimiter, names, placesOf(found, wanted, file), settings);
      }
      if (fewestMissing == null
          || missing.size() < fewestMissing.size()
          || (missing.size() == fewestMissing.size() && nonBlank(names) > nonBlank(closest))
          || nonBlank(closest) == 0) {
        closest = names;
        fewestMissing = missing;
      }
      start = end;
    }
    throw noHeader(requireNonNullElse(fewestMissing, wanted), closest, file, settings);
  }

  private static long nonBlank(List<String> cells) {
    return cells.stream().filter(cell -> !cell.isBlank()).count();
  }

  private static BackfillException noHeader(
      List<String> missing, List<String> closest, TextFile file, TextSettings settings) {
    List<String> wanted = List.of(settings.schema().fieldNames());
    List<String> unused =
        closest.stream()
            .filter(name -> !name.isBlank() && ColumnNames.find(name, wanted).isEmpty())
            .toList();
    String nearest =
        missing.stream()
            .findFirst()
            .flatMap(name -> Spelling.nearest(name, unused))
            .map(
                name ->
                    " The name nearest to %s is %s."
                        .formatted(missing.get(0), TextFile.shown(name)))
            .orElse("");
    return file.fault(
        "it has no column %s; the closest thing to a header in its first %d lines is %s.%s"
            .formatted(
                String.join(", ", missing),
                TITLE_LINES,
                TextFile.shown(String.join(", ", closest)),
                nearest),
        "write the header's own name in %s, in backquotes if it has spaces or signs; or, under %s, set optionalColumns (to read a missing column as NULL), sep, header = false, or pathGlobFilter (to leave the file out)."
            .formatted(settings.key("schema"), settings.key("options")));
  }

  /** The row's cells in the schema's order. */
  @Nullable Object[] pick(@Nullable String[] row) {
    @Nullable Object[] cells = new Object[places.size()];
    for (int i = 0; i < cells.length; i++) {
      int place = places.get(i);
      String cell = place < 0 || place >= row.length ? null : row[place];
      cells[i] = cell == null || cell.isEmpty() ? null : cell;
    }
    return cells;
  }

  /** Files that were joined end to end repeat their header. */
  boolean isRepeatedBy(@Nullable String[] row) {
    for (int i = 0; i < names.size(); i++) {
      String cell = i < row.length ? requireNonNullElse(row[i], "") : "";
      if (!names.get(i).equals(i == 0 ? cell.replace("\uFEFF", "") : cell)) {
        return false;
      }
    }
    return !names.isEmpty();
  }

  private static CsvHeader at(
      Head head,
      int start,
      String delimiter,
      List<String> names,
      List<Integer> places,
      TextSettings settings) {
    String text = head.text();
    // A name may hold line breaks, so the header may take several lines.
    int bodyStart = endOfLine(text, start);
    for (int i = StringUtils.countMatches(String.join("", names), '\n'); i > 0; i--) {
      bodyStart = endOfLine(text, bodyStart);
    }
    String before = text.substring(0, bodyStart);
    int end = head.isAll() ? text.length() : Math.max(bodyStart, text.lastIndexOf('\n'));
    List<String[]> sample = rows(text.substring(bodyStart, end), delimiter, SAMPLE_ROWS, settings);
    return new CsvHeader(
        delimiter,
        names,
        places,
        widthOf(names, sample),
        bodyStart,
        (int) before.lines().count(),
        rows(text.substring(0, start), delimiter, TITLE_LINES, settings));
  }

  private static CsvHeader absent(
      String text, List<String> wanted, TextFile file, TextSettings settings) {
    List<String> inFile =
        wanted.stream()
            .filter(name -> !file.folders().containsKey(name.toLowerCase(Locale.ROOT)))
            .toList();
    return new CsvHeader(
        CsvSyntax.delimiterOf(text, settings),
        List.of(),
        wanted.stream().map(inFile::indexOf).toList(),
        inFile.size(),
        0,
        0,
        List.of());
  }

  /**
   * Some programs end the rows with a delimiter and not the header, or the reverse. That is
   * accepted only if all the first rows agree, since one longer row is more likely to have a
   * delimiter inside a value.
   */
  private static int widthOf(List<String> names, List<String[]> sample) {
    int width = sample.isEmpty() ? names.size() : sample.get(0).length;
    boolean alike =
        sample.stream()
            .allMatch(row -> row.length == width && CsvSyntax.isBlank(row, names.size()));
    boolean onlyPadding =
        width > names.size()
            ? sample.size() >= ROWS_TO_TRUST_PADDING
            : names.stream().skip(width).allMatch(String::isBlank);
    return alike && onlyPadding ? width : names.size();
  }

  private static List<Integer> placesOf(
      List<List<Integer>> found, List<String> wanted, TextFile file) {
    for (int i = 0; i < wanted.size(); i++) {
      if (found.get(i).size() > 1) {
        throw file.fault(
            "columns %d and %d of its header are both named %s."
                .formatted(found.get(i).get(0) + 1, found.get(i).get(1) + 1, wanted.get(i)),
            "rename one of them.");
      }
    }
    return found.stream().map(places -> places.isEmpty() ? -1 : places.get(0)).toList();
  }

  private static List<String> firstRow(String text, String delimiter, TextSettings settings) {
    CsvParser parser = CsvSyntax.lenient(delimiter, settings);
    parser.beginParsing(new StringReader(text));
    String[] row = parser.parseNext();
    parser.stopParsing();
    return row == null
        ? List.of()
        : Arrays.stream(row).map(cell -> requireNonNullElse(cell, "")).toList();
  }

  private static List<String[]> rows(
      String text, String delimiter, int most, TextSettings settings) {
    List<String[]> rows = new ArrayList<>();
    CsvParser parser = CsvSyntax.lenient(delimiter, settings);
    parser.beginParsing(new StringReader(text));
    for (String[] row = parser.parseNext();
        row != null && rows.size() < most;
        row = parser.parseNext()) {
      if (!CsvSyntax.isBlank(row, 0)) {
        rows.add(row);
      }
    }
    parser.stopParsing();
    return rows;
  }

  private static int endOfLine(String text, int start) {
    int end = text.indexOf('\n', start);
    return end < 0 ? text.length() : end + 1;
  }
}
