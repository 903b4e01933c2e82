package dev.backfill.report.model;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Spells out the characters that would move a cursor, recolour a terminal or reverse the text after
 * them.
 */
public final class ControlCharacters {
  private static final Pattern ACTIVE =
      Pattern.compile("[\\p{Cc}\\x{2028}\\x{2029}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]");
  private static final Pattern LINE_BREAK = Pattern.compile("\r?\n");

  private ControlCharacters() {}

  /** The text on one line. */
  public static String line(String text) {
    String flat = LINE_BREAK.matcher(text).replaceAll(" ").replace('\t', ' ');
    return ACTIVE
        .matcher(flat)
        .replaceAll(
            found -> String.format(Locale.ROOT, "\\\\u%04x", (int) found.group().charAt(0)));
  }

  /** Each of the text's lines. */
  public static List<String> lines(String text) {
    return LINE_BREAK.splitAsStream(text).map(ControlCharacters::line).toList();
  }

  /** The same as one text. */
  public static String block(String text) {
    return String.join("\n", lines(text));
  }
}
