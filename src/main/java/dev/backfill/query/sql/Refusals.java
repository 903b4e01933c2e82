package dev.backfill.query.sql;

import dev.backfill.api.BackfillException;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.types.DataType;

/** The reasons for which a query is refused, in the user's terms. */
public final class Refusals {
  private final String table;
  private final Function<Integer, String> pointer;

  /** The pointer turns a line of the query, or 0, into text that says where it is. */
  public Refusals(String table, Function<Integer, String> pointer) {
    this.table = table;
    this.pointer = pointer;
  }

  public String table() {
    return table;
  }

  public BackfillException notAQuery(String found, int line) {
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
        replacement + " docs/guides/team.md has more.");
  }

  public BackfillException timeOfWholeTable(String marker) {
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

  public BackfillException reservedVar(String name) {
    return refuse(
        "uses a parameter that has two values",
        ":" + name + " is built in, and is also declared under vars",
        0,
        "Rename the var.");
  }

  public BackfillException undeclared(String found, int line) {
    return refuse(
        "reads something that the pipeline does not declare",
        "it reads " + found,
        line,
        "Declare it under sources and read it by that name, so that it is cut to the window and its changes are seen.");
  }

  public BackfillException unrepeatable(Nondeterminism found) {
    return refuse(
        "would give a different answer each time it runs",
        "it uses " + found.what(),
        found.line(),
        "Use " + found.replacement() + ", or set allow-nondeterministic = true on the table.");
  }

  public BackfillException missingColumn(String column, List<String> found) {
    return refuse(
        "does not return its partition column " + column,
        "its columns are " + String.join(", ", found),
        0,
        "Select the partition's start AS "
            + column
            + " (:partition gives it), or correct partition-column.");
  }

  public BackfillException duplicateColumn(String column) {
    return refuse(
        "returns two columns of one name",
        column + " appears more than once",
        0,
        "Drop one, or rename it with AS.");
  }

  public BackfillException untypedColumn(String column) {
    return refuse(
        "returns a column that cannot be stored",
        column + " holds a NULL without a type (VOID)",
        0,
        "Give it a type, as in CAST(NULL AS STRING).");
  }

  public BackfillException partitionType(String column, DataType type) {
    return refuse(
        "returns a partition column that does not tell a time",
        column + " is " + type.sql(),
        0,
        "Return a DATE or TIMESTAMP, or set partition-format for text or an integer.");
  }

  public BackfillException tooDeep(int line) {
    return refuse(
        "is nested too deeply",
        "SQL may have %d brackets or CASEs inside one another, and %d levels of operators, joins and CTEs"
            .formatted(Statement.MOST_BRACKETS, Statement.MOST_LEVELS),
        line,
        "Flatten it: use IN or a joined table in place of a long chain, or split it into several tables.");
  }

  public BackfillException badClass(String cause, Throwable origin) {
    return BackfillException.refused(
        problem("cannot be loaded"),
        cause,
        "Name a public class that implements dev.backfill.api.Transformation and has a public constructor without arguments, and put its jar on the class path (--jars).",
        origin);
  }

  /** What Spark or the user's class threw, without the plan that Spark appends. */
  public BackfillException invalid(Throwable thrown) {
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
        problem("is not valid"), cause + point(line), "Correct the query.", thrown);
  }

  /** Text to append to a cause, which says where this line of the query is. */
  public String point(int line) {
    return pointer.apply(line);
  }

  private BackfillException refuse(String problem, String cause, int line, String fix) {
    return BackfillException.refused(problem(problem), cause + point(line), fix);
  }

  public String problem(String problem) {
    return "The query of " + table + " " + problem + ".";
  }
}
