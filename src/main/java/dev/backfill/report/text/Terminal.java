package dev.backfill.report.text;

import dev.backfill.report.model.ControlCharacters;
import java.util.Map;

/**
 * Where text goes.
 *
 * @param interactive a person is watching, so lines may be wrapped and redrawn
 * @param width in characters
 */
public record Terminal(boolean interactive, boolean colour, int width) {
  /** A log, a pipe or a file. */
  public static final Terminal PLAIN = new Terminal(false, false, 100);

  private static final int USUAL_WIDTH = 80;
  private static final int LEAST_WIDTH = 20;

  /** Honours {@code NO_COLOR}, {@code TERM=dumb} and {@code COLUMNS}. */
  public static Terminal of(boolean isTerminal, Map<String, String> environment) {
    if (!isTerminal || "dumb".equals(environment.get("TERM"))) {
      return PLAIN;
    }
    String columns = environment.getOrDefault("COLUMNS", "").strip();
    int width =
        columns.matches("[1-9]\\d{0,3}")
            ? Math.max(LEAST_WIDTH, Integer.parseInt(columns))
            : USUAL_WIDTH;
    return new Terminal(true, environment.getOrDefault("NO_COLOR", "").isEmpty(), width);
  }

  /** Colours the text. Escape codes that the text itself holds are spelled out, not obeyed. */
  String paint(AnsiColor shade, String text) {
    String escaped = ControlCharacters.line(text);
    return colour && shade != AnsiColor.PLAIN && !escaped.isBlank()
        ? "\033[" + shade.code + "m" + escaped + "\033[0m"
        : escaped;
  }
}
