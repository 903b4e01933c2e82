package dev.backfill.report;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.commons.text.diff.CommandVisitor;
import org.apache.commons.text.diff.StringsComparator;

/** Two versions of a query, compared line by line. */
final class LogicDiff {
  /** A line that is in the old version, the new one, or both. */
  record Line(String text, boolean removed, boolean added) {}

  private LogicDiff() {}

  static List<Line> between(String before, String after) {
    // The library compares characters, so each distinct line is given one.
    List<String> distinct = new ArrayList<>();
    Map<String, Character> letters = new HashMap<>();
    UnaryOperator<String> spell =
        text ->
            ControlCharacters.lines(text).stream()
                .map(
                    line ->
                        String.valueOf(
                            letters.computeIfAbsent(
                                line.stripTrailing(),
                                unseen -> {
                                  distinct.add(unseen);
                                  return (char) (distinct.size() - 1);
                                })))
                .collect(joining());
    List<Line> lines = new ArrayList<>();
    List<Line> additions = new ArrayList<>();
    new StringsComparator(spell.apply(before), spell.apply(after))
        .getScript()
        .visit(
            new CommandVisitor<>() {
              @Override
              public void visitDeleteCommand(Character letter) {
                lines.add(new Line(distinct.get(letter), true, false));
              }

              // Held back, so that a rewritten stretch shows all its old lines and then all its new
              // ones.
              @Override
              public void visitInsertCommand(Character letter) {
                additions.add(new Line(distinct.get(letter), false, true));
              }

              @Override
              public void visitKeepCommand(Character letter) {
                lines.addAll(additions);
                additions.clear();
                lines.add(new Line(distinct.get(letter), false, false));
              }
            });
    lines.addAll(additions);
    return lines;
  }
}
