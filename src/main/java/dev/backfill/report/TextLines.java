package dev.backfill.report;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.text.WordUtils;

/** Collects lines for a terminal or a log. */
final class TextLines {
  private final Terminal terminal;
  private final UnaryOperator<String> redact;
  private final StringBuilder text = new StringBuilder();

  TextLines(Terminal terminal, UnaryOperator<String> redact) {
    this.terminal = terminal;
    this.redact = redact;
  }

  String redacted(String words) {
    return redact.apply(words);
  }

  int width() {
    return terminal.width();
  }

  TextLines add(String words) {
    return add(AnsiColor.PLAIN, words);
  }

  TextLines add(AnsiColor ink, String words) {
    text.append(terminal.paint(ink, words));
    return this;
  }

  void endLine() {
    while (!text.isEmpty() && text.charAt(text.length() - 1) == ' ') {
      text.setLength(text.length() - 1);
    }
    text.append('\n');
  }

  void line(String words) {
    line(AnsiColor.PLAIN, words);
  }

  void line(AnsiColor ink, String words) {
    add(ink, words).endLine();
  }

  /** An empty line, unless it would be the first. */
  void gap() {
    if (!text.isEmpty()) {
      endLine();
    }
  }

  void prose(String label, String words) {
    prose(AnsiColor.PLAIN, label, words);
  }

  /** Free text after a label. It is redacted before it is wrapped, which could split a secret. */
  void prose(AnsiColor ink, String label, String words) {
    String indent = " ".repeat(label.length());
    List<String> lines =
        ControlCharacters.lines(redact.apply(words)).stream()
            .flatMap(line -> wrapped(line, label.length()))
            .toList();
    for (int i = 0; i < lines.size(); i++) {
      add(ink, i == 0 ? label : indent).line(label.isBlank() ? ink : AnsiColor.PLAIN, lines.get(i));
    }
  }

  void notes(List<String> notes) {
    if (!notes.isEmpty()) {
      gap();
      notes.forEach(note -> prose(AnsiColor.WARNING, "Note: ", note));
    }
  }

  // A log's lines stay whole, for grep.
  private Stream<String> wrapped(String line, int used) {
    if (!terminal.interactive() || used + line.length() <= width()) {
      return Stream.of(line);
    }
    String indent = " ".repeat(line.length() - line.stripLeading().length());
    int room = Math.max(20, width() - used - indent.length());
    return WordUtils.wrap(line.strip(), room, "\n", false).lines().map(part -> indent + part);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
