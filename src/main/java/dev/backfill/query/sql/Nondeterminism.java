package dev.backfill.query.sql;

import static java.util.stream.Collectors.joining;

import dev.backfill.query.catalyst.CatalystNode;
import dev.backfill.rows.SafeCast;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.types.StringType;

/**
 * A use of the clock, of randomness or of who runs the job and where, and what to write instead.
 */
public record Nondeterminism(String what, String replacement, int line) {
  private static final String FOR_CLOCK =
      ":partition, :window_start or :window_end (in a class, the context's start() and end())";
  private static final String FOR_CHANCE =
      "a hash of the row's key, such as xxhash64(id) or md5(id)";

  private static final String FOR_SURROUNDINGS = "a var of the pipeline file, as in :owner";
  private static final Set<String> SURROUNDINGS =
      Set.of(
          "CURRENT_USER",
          "USER",
          "SESSION_USER",
          "CURRENT_CATALOG",
          "CURRENT_DATABASE",
          "CURRENT_SCHEMA",
          "VERSION");
  private static final Set<String> CLOCK_CALLS =
      Set.of(
          "NOW",
          "CURDATE",
          "CURRENT_DATE",
          "CURRENT_TIMESTAMP",
          "LOCALTIMESTAMP",
          "CURRENT_TIME",
          "UNIX_TIMESTAMP");
  private static final Set<String> TIME_TYPES =
      Set.of("DATE", "TIMESTAMP", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ");

  /** Text that Spark reads relative to the clock. A time without a date means that time today. */
  private static final Pattern RELATIVE =
      Pattern.compile("(?is)\\s*((now|today|tomorrow|yesterday)\\b|T?\\d{1,2}:\\d).*");

  /**
   * Finds what Spark turns into a constant before there is a plan: typed literals, and anything in
   * VALUES.
   */
  public static Optional<Nondeterminism> inText(List<Token> tokens) {
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (CLOCK_CALLS.contains(token.upper())
          && word(tokens, i + 1).equals("(")
          && word(tokens, i + 2).equals(")")) {
        return Optional.of(new Nondeterminism(token.text() + "()", FOR_CLOCK, token.line()));
      }
      if (SURROUNDINGS.contains(token.upper())
          && word(tokens, i + 1).equals("(")
          && word(tokens, i + 2).equals(")")) {
        return Optional.of(new Nondeterminism(token.text() + "()", FOR_SURROUNDINGS, token.line()));
      }
      boolean typed = TIME_TYPES.contains(word(tokens, i - 1));
      boolean cast =
          word(tokens, i - 2).endsWith("CAST")
              && word(tokens, i + 1).equals("AS")
              && TIME_TYPES.contains(word(tokens, i + 2));
      if ((typed || cast) && token.string().filter(RELATIVE.asMatchPredicate()).isPresent()) {
        return Optional.of(
            new Nondeterminism(token.text() + " as a date or time", FOR_CLOCK, token.line()));
      }
    }
    return Optional.empty();
  }

  public static Optional<Nondeterminism> inPlan(CatalystNode plan) {
    return plan.tree().stream().flatMap(node -> of(node).stream()).findFirst();
  }

  private static Optional<Nondeterminism> of(CatalystNode node) {
    if (node.is("Sample")) {
      return Optional.of(
          new Nondeterminism("TABLESAMPLE", "a filter on " + FOR_CHANCE, node.line()));
    }
    if (!node.is("Expression") || node.is("PlanExpression")) {
      return Optional.empty();
    }
    // The clock's functions call themselves deterministic.
    if (node.is("CurrentDate", "CurrentTimestampLike", "LocalTimestamp", "CurrentTime")) {
      return Optional.of(
          new Nondeterminism(node.text("prettyName") + "()", FOR_CLOCK, node.line()));
    }
    if (node.is("CurrentUser", "CurrentCatalog", "CurrentDatabase", "SparkVersion")) {
      return Optional.of(
          new Nondeterminism(node.text("prettyName") + "()", FOR_SURROUNDINGS, node.line()));
    }
    if (!node.flag("deterministic")
        && node.children().stream().allMatch(child -> child.flag("deterministic"))) {
      return Optional.of(
          new Nondeterminism(node.text("prettyName") + "()", FOR_CHANCE, node.line()));
    }
    CatalystNode cast = node.is("ParseToDate", "ParseToTimestamp") ? node.replaced() : node;
    if (cast.is("Cast")
        && SafeCast.isTemporal(cast.type())
        && cast.child().type() instanceof StringType
        && !cast.child().contains("Attribute")) {
      String constant =
          cast.child().find("Literal").map(part -> part.text("value")).collect(joining(""));
      if (RELATIVE.matcher(constant).matches()) {
        return Optional.of(
            new Nondeterminism("'" + constant + "' as a date or time", FOR_CLOCK, node.line()));
      }
    }
    return Optional.empty();
  }

  private static String word(List<Token> tokens, int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index).upper() : "";
  }
}
