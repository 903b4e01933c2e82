package dev.backfill.query.proof;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Reads;
import dev.backfill.query.InputShape;
import dev.backfill.query.sql.Refusals;
import dev.backfill.time.Grain;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Asks a query's author how one input is to be read.
 *
 * @param cause a sentence on how the readings differ
 * @param line of the SQL, or 0
 * @param isTooShort the window, stated or not, is known to be wrong
 * @param answers lines to paste, the likeliest first, each with what it means
 */
public record Question(
    String input, String cause, int line, boolean isTooShort, Map<String, String> answers) {

  /**
   * @param doubts what stands in the proof's way; none where the day comes from the partition
   * @param unmet what the query asks of the input beyond its window
   * @param oneRowEach it sums each partition up in one row, so a total or a limit is of many
   * @param reachesFurther rows from outside the window bring in yet others, so {@code unmet} is
   *     only the least that it needs
   */
  static Question of(
      InputShape input,
      Grain grain,
      List<Doubt> doubts,
      List<Need> unmet,
      boolean oneRowEach,
      boolean reachesFurther) {
    Optional<Need> tooShort = unmet.stream().filter(Need::isTooShort).findFirst();
    Doubt doubt =
        tooShort
            .map(Need::doubt)
            .or(() -> doubts.stream().findFirst())
            .orElseGet(() -> unmet.get(0).doubt());
    String name = input.name();
    String unit = grain.label();

    boolean isExact = !reachesFurther && isExact(doubts, unmet);
    boolean isGuess = unmet.stream().anyMatch(Need::byOtherDate);
    Optional<String> window = ReadsLine.covering(input, unmet, isExact);
    boolean aloneFirst =
        doubts.isEmpty()
            ? !reachesFurther && unmet.stream().allMatch(Need::aloneIsLikelier)
            : !oneRowEach
                && doubts.stream()
                    .map(Doubt::kind)
                    .allMatch(Set.of(Doubt.Kind.LIMIT, Doubt.Kind.TOTAL)::contains);
    boolean offersAlone = !input.windowStated() && tooShort.isEmpty();

    Map<String, String> answers = new LinkedHashMap<>();
    Map<String, String> alone =
        Map.of(
            "reads.%s = partition".formatted(name),
            "each %s alone: it %s".formatted(unit, doubt.alone(grain)));
    if (isExact && !isGuess) {
      window.ifPresent(line -> answers.put(line, "just the rows that it asks for"));
    }
    if (offersAlone && aloneFirst) {
      answers.putAll(alone);
    }
    answers.put(
        "reads.%s = all".formatted(name),
        doubts.isEmpty()
            ? "all history for every %s, later rows too, unless the SQL filters them"
                .formatted(unit)
            : "all history, as in plain SQL: it " + doubt.overHistory(grain));
    if (offersAlone) {
      answers.putAll(alone);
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

  /**
   * Whether a window that meets these needs is known to be enough. Distances add up, so that is so
   * only where one place in the query asks for one.
   */
  private static boolean isExact(List<Doubt> doubts, List<Need> unmet) {
    Stream<Need> distances =
        unmet.stream()
            .filter(need -> need.kind() != Need.Kind.FILTER && need.kind() != Need.Kind.BRANCH);
    return unmet.stream().allMatch(Need::isExact)
        // A CASE drops no row, so its ELSE or a total beside it may want them all.
        && unmet.stream().anyMatch(need -> need.kind() != Need.Kind.BRANCH)
        && distances.map(Need::doubt).distinct().count() <= 1
        && doubts.size() <= 1
        && doubts.stream()
            .allMatch(one -> unmet.stream().anyMatch(need -> need.doubt().kind() == one.kind()));
  }

  /** For a query whose plan cannot be analysed. */
  public static Question ofUnread(InputShape input, Grain grain, String why) {
    Question question =
        of(input, grain, List.of(new Doubt(Doubt.Kind.OTHER, "it", 0)), List.of(), false, false);
    return new Question(
        input.name(),
        "it cannot be checked (%s), so it may give other rows over all of %s than on one %s at a time."
            .formatted(why, input.name(), grain.label()),
        0,
        false,
        question.answers);
  }

  /**
   * For a filter that leaves only rows of other partitions, which no {@code reads} line can mend.
   */
  static Question ofOtherPartition(Need need) {
    return new Question(
        need.input().name(),
        "%s keeps only rows of other %ss, so each would come out empty."
            .formatted(need.doubt().what(), need.partition().grain().label()),
        need.doubt().line(),
        true,
        Map.of());
  }

  /** Refuses a query about which there are any questions, and lists the answers to choose from. */
  public static void refuseIfAny(Refusals refusals, List<Question> questions) {
    if (questions.isEmpty()) {
      return;
    }
    List<Question> open = questions.stream().filter(one -> !one.answers.isEmpty()).toList();
    String inputs = questions.stream().map(Question::input).collect(joining(" and "));
    throw BackfillException.refused(
        refusals.problem(
            questions.stream().allMatch(Question::isTooShort)
                ? "asks for rows of %s outside its window".formatted(inputs)
                : "could mean two things"),
        questions.stream()
            .map(one -> one.cause + refusals.point(one.line))
            .collect(joining("\n  Also: ")),
        open.isEmpty()
            ? "Take the partition column from :partition, or change the condition."
            : "Add %s to tables.%s. The likeliest comes first.%s"
                .formatted(
                    open.size() == 1 ? "one of these lines" : "one line for each input",
                    refusals.table(),
                    open.stream().map(Question::lines).collect(joining("\n"))));
  }

  /** The answers in a column, as HOCON with comments. */
  private String lines() {
    int width = answers.keySet().stream().mapToInt(String::length).max().orElse(0);
    return answers.entrySet().stream()
        .map(one -> "\n    " + StringUtils.rightPad(one.getKey(), width) + "  # " + one.getValue())
        .collect(joining());
  }
}
