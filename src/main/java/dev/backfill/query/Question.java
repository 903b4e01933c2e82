package dev.backfill.query;

import static java.util.stream.Collectors.joining;

import dev.backfill.config.Reads;
import dev.backfill.time.Grain;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/**
 * Asks a query's author how one input is to be read.
 *
 * @param cause a sentence on how the readings differ
 * @param line of the SQL, or 0
 * @param isTooShort the window, stated or not, is known to be wrong
 * @param answers lines to paste, the likeliest first, each with what it means
 */
record Question(
    String input, String cause, int line, boolean isTooShort, Map<String, String> answers) {

  /**
   * @param doubts what stands in the proof's way; none where the day comes from the partition
   * @param unmet what the query asks of the input beyond its window
   * @param oneRowEach it sums each partition up in one row, so a total or a limit is of many
   */
  static Question of(
      InputShape input, Grain grain, List<Doubt> doubts, List<Need> unmet, boolean oneRowEach) {
    Optional<Need> tooShort = unmet.stream().filter(Need::isTooShort).findFirst();
    Doubt doubt =
        tooShort
            .map(Need::doubt)
            .or(() -> doubts.stream().findFirst())
            .orElseGet(() -> unmet.get(0).doubt());
    String name = input.name();
    String unit = grain.label();

    // Distances add up, so a window is offered as enough only where one place needs it.
    boolean isExact =
        !unmet.isEmpty()
            && unmet.stream().allMatch(Need::isExact)
            // A CASE drops no row, so its ELSE or a total beside it may want them all.
            && unmet.stream().anyMatch(need -> need.kind() != Need.Kind.BRANCH)
            && unmet.stream()
                    .filter(
                        need -> need.kind() != Need.Kind.FILTER && need.kind() != Need.Kind.BRANCH)
                    .map(Need::doubt)
                    .distinct()
                    .count()
                <= 1
            && doubts.size() <= 1
            && doubts.stream()
                .allMatch(
                    one -> unmet.stream().anyMatch(need -> need.doubt().kind() == one.kind()));
    boolean isGuess = unmet.stream().anyMatch(Need::byOtherDate);
    Optional<String> window = ReadsLine.meeting(input, unmet, isExact);
    boolean aloneFirst =
        doubts.isEmpty()
            ? unmet.stream().allMatch(Need::aloneIsLikelier)
            : !oneRowEach
                && doubts.stream()
                    .allMatch(
                        one -> one.kind() == Doubt.Kind.LIMIT || one.kind() == Doubt.Kind.TOTAL);
    boolean offersAlone = !input.windowStated() && tooShort.isEmpty();

    Map<String, String> answers = new LinkedHashMap<>();
    Runnable alone =
        () ->
            answers.put(
                "reads.%s = partition".formatted(name),
                "each %s alone: it %s".formatted(unit, doubt.alone(grain)));
    if (isExact && !isGuess) {
      window.ifPresent(line -> answers.put(line, "just the rows that it asks for"));
    }
    if (offersAlone && aloneFirst) {
      alone.run();
    }
    answers.put(
        "reads.%s = all".formatted(name),
        doubts.isEmpty()
            ? "all history for every %s, later rows too, unless the SQL filters them"
                .formatted(unit)
            : "all history, as in plain SQL: it " + doubt.overHistory(grain));
    if (offersAlone) {
      alone.run();
    }
    window.ifPresent(
        line -> answers.putIfAbsent(line, "like all, and quicker; put in how far it must look"));

    return new Question(
        name,
        tooShort.isPresent()
            ? "%s needs rows of %s from other %ss, and would get %s."
                .formatted(
                    doubt.what(),
                    name,
                    unit,
                    input.windowedTime().reach().equals(Reads.OWN_WINDOW) ? "none" : "too few")
            : "%s %s if it sees all of %s, but %s if it sees one %s at a time."
                .formatted(doubt.what(), doubt.overHistory(grain), name, doubt.alone(grain), unit),
        doubt.line(),
        tooShort.isPresent(),
        answers);
  }

  /** For a query whose plan cannot be analysed. */
  static Question ofUnread(InputShape input, Grain grain, String why) {
    Question question =
        of(input, grain, List.of(new Doubt(Doubt.Kind.OTHER, "it", 0)), List.of(), false);
    return new Question(
        input.name(),
        "it cannot be checked (%s), so it may give other rows over all of %s than on one %s at a time."
            .formatted(why, input.name(), grain.label()),
        0,
        false,
        question.answers);
  }

  /** For a filter that leaves only rows whose day is another partition's. No line mends that. */
  static Question ofOtherPartition(Need need) {
    return new Question(
        need.input().name(),
        "%s keeps only rows of other %ss, so each would come out empty."
            .formatted(need.doubt().what(), need.partition().grain().label()),
        need.doubt().line(),
        true,
        Map.of());
  }

  /** The answers in a column, as HOCON with comments. */
  String lines() {
    int width = answers.keySet().stream().mapToInt(String::length).max().orElse(0);
    return answers.entrySet().stream()
        .map(
            answer ->
                "\n    "
                    + StringUtils.rightPad(answer.getKey(), width)
                    + "  # "
                    + answer.getValue())
        .collect(joining());
  }
}
