package dev.backfill.report.html;

import com.github.difflib.DiffUtils;
import com.github.difflib.patch.AbstractDelta;
import com.github.difflib.patch.DeltaType;
import dev.backfill.report.model.ControlCharacters;
import java.util.ArrayList;
import java.util.List;

/** Two versions of a query, compared line by line. */
final class LogicDiff {
  /** A line that is in the old version, the new one, or both. */
  record Line(String text, boolean removed, boolean added) {}

  private LogicDiff() {}

  static List<Line> between(String before, String after) {
    List<Line> lines = new ArrayList<>();
    for (AbstractDelta<String> stretch :
        DiffUtils.diff(linesOf(before), linesOf(after), true).getDeltas()) {
      boolean differs = stretch.getType() != DeltaType.EQUAL;
      stretch.getSource().getLines().forEach(text -> lines.add(new Line(text, differs, false)));
      if (differs) {
        stretch.getTarget().getLines().forEach(text -> lines.add(new Line(text, false, true)));
      }
    }
    return lines;
  }

  private static List<String> linesOf(String text) {
    return ControlCharacters.lines(text).stream().map(String::stripTrailing).toList();
  }
}
