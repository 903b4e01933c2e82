package dev.backfill.query;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.types.DataType;

/** The reasons for which a query is refused, in the user's terms. */
final class Refusals {
  private final String table;
  private final Function<Integer, String> pointer;

  /** The pointer turns a line of the query, or 0, into text that says where it is. */
  Refusals(String table, Function<Integer, String> pointer) {
    this.table = table;
    this.pointer = pointer;
  }

  String table() {
    return table;
  }

  BackfillException notAQuery(String found, int line) {
    return refuse(
        "is not a single query",
        found,
        line,
        "Write one SELECT that returns a partition's rows. The backfill does the writing.");
  }

  BackfillException substitution(String found, int line) {
    return refuse(
        "pastes text into its SQL",
        "Spark would replace " + found + " with a setting, or with nothing",
        line,
        "Declare the value under vars and write it as :name, without quotes.");
  }

  BackfillException template(String found, String replacement, int line) {
    return refuse(
        "is a dbt template, not SQL",
        "it holds " + found,
        line,
        replacement + " docs/team.md has more.");
  }

  BackfillException timeOfWholeTable(String marker) {
    return refuse(
        "uses a parameter that has no value",
        "with grain = none there is no time for " + marker,
        0,
        "Remove it, or give the table a grain.");
  }

  BackfillException unbound(String marker, Set<String> known, int line) {
    return refuse(
        "uses a parameter that has no value",
        marker + " is not defined",
        line,
        "Declare it under vars, or use one of :" + String.join(", :", new TreeSet<>(known)) + ".");
  }

  BackfillException reservedVar(String name) {
    return refuse(
        "uses a parameter that has two values",
        ":" + name + " is built in, and is also declared under vars",
        0,
        "Rename the var.");
  }

  BackfillException undeclared(String found, int line) {
    return refuse(
        "reads something that the pipeline does not declare",
        "it reads " + found,
        line,
        "Declare it under sources and read it by that name, so that it is cut to the window and its changes are seen.");
  }

  BackfillException unrepeatable(Unrepeatable found) {
    return refuse(
        "would give a different answer each time it runs",
        "it uses " + found.what(),
        found.line(),
        "Use " + found.replacement() + ", or set allow-nondeterministic = true on the table.");
  }

  BackfillException missingColumn(String column, List<String> found) {
    return refuse(
        "does not return its partition column " + column,
        "its columns are " + String.join(", ", found),
        0,
        "Select the partition's start AS "
            + column
            + " (:partition gives it), or correct partition-column.");
  }

  BackfillException duplicateColumn(String column) {
    return refuse(
        "returns two columns of one name",
        column + " appears more than once",
        0,
        "Drop one, or rename it with AS.");
  }

  BackfillException untypedColumn(String column) {
    return refuse(
        "returns a column that cannot be stored",
        column + " holds a NULL without a type (VOID)",
        0,
        "Give it a type, as in CAST(NULL AS STRING).");
  }

  BackfillException partitionType(String column, DataType type) {
    return refuse(
        "returns a partition column that does not tell a time",
        column + " is " + type.sql(),
        0,
        "Return a DATE or TIMESTAMP, or set partition-format for text or an integer.");
  }

  /** The author has to say how these inputs are read. */
  BackfillException unsettled(List<Question> questions) {
    List<Question> open =
        questions.stream().filter(question -> !question.answers().isEmpty()).toList();
    return BackfillException.refused(
        problem(
            questions.stream().allMatch(Question::isTooShort)
                ? "asks for rows of %s outside its window"
                    .formatted(questions.stream().map(Question::input).collect(joining(" and ")))
                : "could mean two things"),
        questions.stream()
            .map(question -> question.cause() + pointer.apply(question.line()))
            .collect(joining("\n  Also: ")),
        open.isEmpty()
            ? "Take the partition column from :partition, or change the condition."
            : "Add %s to tables.%s. The likeliest comes first.%s"
                .formatted(
                    open.size() == 1 ? "one of these lines" : "one line for each input",
                    table,
                    open.stream().map(Question::lines).collect(joining("\n"))));
  }

  BackfillException tooDeep(int line) {
    return refuse(
        "is nested too deeply",
        "SQL may have %d brackets or CASEs inside one another, and %d levels of operators, joins and CTEs"
            .formatted(Statement.MOST_BRACKETS, Statement.MOST_LEVELS),
        line,
        "Flatten it: use IN or a joined table in place of a long chain, or split it into several tables.");
  }

  BackfillException badClass(String cause, Throwable origin) {
    return BackfillException.refused(
        problem("cannot be loaded"),
        cause,
        "Name a public class that implements dev.backfill.api.Transformation and has a public constructor without arguments, and put its jar on the class path (--jars).",
        origin);
  }

  /** What Spark or the user's class threw, without the plan that Spark appends. */
  BackfillException invalid(Throwable thrown) {
    if (thrown instanceof BackfillException refusal) {
      return refusal;
    }
    if (thrown instanceof StackOverflowError
        || String.valueOf(thrown.getMessage()).contains("FAILED_TO_PARSE_TOO_COMPLEX")) {
      return tooDeep(0);
    }
    String cause = thrown.toString();
    int line = 0;
    if (thrown instanceof AnalysisException analysis) {
      cause = analysis.message().replaceFirst("\\s*SQLSTATE: \\w+", "").strip();
      line = analysis.line().isDefined() ? (Integer) analysis.line().get() : 0;
    }
    return BackfillException.refused(
        problem("is not valid"), cause + pointer.apply(line), "Correct the query.", thrown);
  }

  private BackfillException refuse(String problem, String cause, int line, String fix) {
    return BackfillException.refused(problem(problem), cause + pointer.apply(line), fix);
  }

  private String problem(String problem) {
    return "The query of " + table + " " + problem + ".";
  }
}
