package dev.backfill.report.text;

import dev.backfill.api.Result;
import dev.backfill.api.TestResults;
import dev.backfill.diff.BackfillDetails;
import dev.backfill.diff.ShownRows;
import dev.backfill.report.model.ControlCharacters;
import dev.backfill.run.Completion;
import dev.backfill.status.Overview;
import dev.backfill.status.Preview;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Each command's answer as text, ending in a line break. Our own part of it is ASCII, which any log
 * can hold.
 */
public final class TextReport {
  private final Terminal terminal;
  private final UnaryOperator<String> redact;

  public TextReport(Terminal terminal, UnaryOperator<String> redact) {
    this.terminal = terminal;
    this.redact = redact;
  }

  public String plan(Preview preview) {
    return render(screen -> PlanText.print(screen, preview));
  }

  public String result(Completion done) {
    return render(screen -> ResultText.print(screen, done));
  }

  /** {@code all} lists every partition that differs. */
  public String diff(Result result, boolean all) {
    return render(screen -> DiffText.print(screen, result, all));
  }

  public String verify(Result result) {
    return render(screen -> ResultText.verification(screen, result));
  }

  public String status(Overview overview) {
    return render(screen -> StatusText.print(screen, overview));
  }

  public String backfill(BackfillDetails details) {
    return render(screen -> StatusText.print(screen, details));
  }

  /** Only what {@code status --check} fails on. */
  public String gaps(Overview overview) {
    return render(screen -> StatusText.gaps(screen, overview));
  }

  public String tests(TestResults results) {
    return render(screen -> TestText.print(screen, results));
  }

  public String rows(ShownRows shown) {
    return render(screen -> ResultText.rows(screen, shown));
  }

  public String sentences(List<String> sentences) {
    return render(screen -> sentences.forEach(sentence -> screen.prose("", sentence)));
  }

  /**
   * An error message. It is not wrapped, since a message may point at a column of the line above.
   */
  public String error(String message) {
    List<String> lines = ControlCharacters.lines(redact.apply(message));
    return render(
        screen ->
            IntStream.range(0, lines.size())
                .forEach(i -> screen.line(i == 0 ? AnsiColor.BAD : AnsiColor.PLAIN, lines.get(i))));
  }

  private String render(Consumer<TextLines> content) {
    TextLines screen = new TextLines(terminal, redact);
    content.accept(screen);
    return screen.toString();
  }
}
