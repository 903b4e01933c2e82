package dev.backfill.report.text;

import dev.backfill.report.model.ControlCharacters;
import dev.backfill.report.model.FailureGroup;
import dev.backfill.report.model.Words;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.text.WordUtils;

/** Collects lines for a terminal or a log. */
final class TextLines {
  private static final int FAILURES_SHOWN = 5;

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

  TextLines add(String words) {
    return add(AnsiColor.PLAIN, words);
  }

  TextLines add(AnsiColor colour, String words) {
    text.append(terminal.paint(colour, words));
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

  void line(AnsiColor colour, String words) {
    add(colour, words).endLine();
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
  void prose(AnsiColor colour, String label, String words) {
    String indent = " ".repeat(label.length());
    List<String> lines =
        ControlCharacters.lines(redact.apply(words)).stream()
            .flatMap(line -> wrapped(line, label.length()))
            .toList();
    for (int i = 0; i < lines.size(); i++) {
      add(colour, i == 0 ? label : indent)
          .line(label.isBlank() ? colour : AnsiColor.PLAIN, lines.get(i));
    }
  }

  /** A line of its own in bold, after an empty one. */
  void heading(String words) {
    gap();
    line(AnsiColor.STRONG, words);
  }

  void notes(List<String> notes) {
    if (!notes.isEmpty()) {
      gap();
      notes.forEach(note -> prose(AnsiColor.WARNING, "Note: ", note));
    }
  }

  void failures(List<FailureGroup> failures) {
    for (FailureGroup failure : failures.stream().limit(FAILURES_SHOWN).toList()) {
      gap();
      prose(AnsiColor.BAD, "  ", failure.heading());
      prose("    ", failure.error());
    }
    if (failures.size() > FAILURES_SHOWN) {
      gap();
      prose(
          "  ",
          Words.count(failures.size() - FAILURES_SHOWN, "other error")
              + " left out; --json has every one.");
    }
  }

  // A log's lines stay whole, for grep.
  private Stream<String> wrapped(String line, int used) {
    if (!terminal.interactive() || used + line.length() <= terminal.width()) {
      return Stream.of(line);
    }
    String indent = " ".repeat(line.length() - line.stripLeading().length());
    int room = Math.max(20, terminal.width() - used - indent.length());
    return WordUtils.wrap(line.strip(), room, "\n", false).lines().map(part -> indent + part);
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
