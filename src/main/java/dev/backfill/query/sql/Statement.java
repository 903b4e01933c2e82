package dev.backfill.query.sql;

import static java.util.stream.Collectors.joining;

import dev.backfill.query.catalyst.CatalystNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;

/**
 * Parses SQL without analysing it, and refuses anything but one query. This must come first, since
 * Spark runs a command as soon as it has analysed it.
 */
public final class Statement {
  /** Spark parses, analyses and compiles by recursion, which a thread's stack must hold. */
  static final int MOST_BRACKETS = 200;

  public static final int MOST_LEVELS = 500;

  private static final Set<String> OPENINGS =
      Set.of("SELECT", "WITH", "FROM", "VALUES", "TABLE", "(");
  private static final Set<String> NESTING_TYPES = Set.of("ARRAY", "MAP", "STRUCT");

  private static final Pattern SUBSTITUTION = Pattern.compile("\\$\\{\\S+?}");

  private Statement() {}

  /** The relations that the query reads, each with the line that first names it. */
  public static Map<String, Integer> readsOf(
      SparkSession spark, SqlText text, Set<String> parameters, Refusals refusals) {
    requireNoTemplate(text.tokens(), refusals);
    requireOneQuery(text.tokens(), refusals);
    requireShallow(text.tokens(), refusals);
    CatalystNode plan;
    try {
      // The parser takes its settings from the thread's active session.
      plan = spark.withActive(() -> parsePlan(spark, text, refusals));
    } catch (RuntimeException | StackOverflowError e) {
      throw refusals.invalid(e);
    }
    // Each CTE may read the one before it.
    int ctes = plan.is("UnresolvedWith") ? plan.nodes("cteRelations").size() : 0;
    if (plan.depth() + ctes > MOST_LEVELS) {
      throw refusals.tooDeep(0);
    }
    for (CatalystNode node : plan.tree()) {
      if (node.is("Command", "ParsedStatement", "InsertIntoDir")) {
        throw refusals.notAQuery("it writes to a table or a folder", node.line());
      } else if (node.is("ScriptTransformation")) {
        throw refusals.notAQuery("it runs a script with TRANSFORM", node.line());
      } else if (node.is("PlanWithUnresolvedIdentifier")) {
        throw refusals.undeclared("a table that is named through IDENTIFIER()", node.line());
      } else if (node.is("PosParameter")) {
        throw refusals.unbound("?", parameters, node.line());
      } else if (node.is("NamedParameter") && !parameters.contains(node.text("name"))) {
        throw refusals.unbound(":" + node.text("name"), parameters, node.line());
      }
    }

    Map<String, Integer> reads = new LinkedHashMap<>();
    collectReads(plan, Set.of(), reads);
    return reads;
  }

  private static CatalystNode parsePlan(SparkSession spark, SqlText text, Refusals refusals) {
    try {
      return new CatalystNode(spark.sessionState().sqlParser().parsePlan(text.sql()));
    } catch (AnalysisException e) {
      throw refusals.invalid(e);
    }
  }

  private static void requireOneQuery(List<Token> tokens, Refusals refusals) {
    if (tokens.isEmpty()) {
      throw refusals.notAQuery("it is empty", 0);
    }
    if (!OPENINGS.contains(tokens.get(0).upper())) {
      throw refusals.notAQuery("it starts with " + tokens.get(0).text(), tokens.get(0).line());
    }
    for (int i = 0; i < tokens.size(); i++) {
      Token token = tokens.get(i);
      if (token.is(";")) {
        throw refusals.notAQuery("it holds several statements", token.line());
      }
      Matcher pasted = SUBSTITUTION.matcher(token.text());
      if (pasted.find()) {
        throw refusals.substitution(pasted.group(), token.line());
      }
      if (token.is("$") && i + 1 < tokens.size() && tokens.get(i + 1).is("{")) {
        throw refusals.substitution("${...}", token.line());
      }
    }
  }

  /** Refuses deep nesting by counting tokens, since parsing it can take minutes. */
  public static void requireShallow(List<Token> tokens, Refusals refusals) {
    int depth = 0;
    int types = 0;
    String previous = "";
    for (Token token : tokens) {
      if (token.is("<") && NESTING_TYPES.contains(previous)) {
        types++;
      } else if (token.is(">")) {
        types = Math.max(0, types - 1);
      } else if (token.is("(") || token.is("[") || token.is("CASE")) {
        depth++;
      } else if (token.is(")") || token.is("]") || token.is("END")) {
        depth = Math.max(0, depth - 1);
      }
      previous = token.upper();
      if (depth + types > MOST_BRACKETS) {
        throw refusals.tooDeep(token.line());
      }
    }
  }

  private static void collectReads(
      CatalystNode node, Set<String> ctes, Map<String, Integer> reads) {
    if (node.is("UnresolvedRelation")) {
      List<Object> parts = node.values("multipartIdentifier");
      String name =
          parts.stream().map(String::valueOf).collect(joining(".")).toLowerCase(Locale.ROOT);
      if (parts.size() > 1 || !ctes.contains(name)) {
        reads.putIfAbsent(name, node.line());
      }
    } else if (node.is("UnresolvedWith")) {
      // A CTE sees those before it. Its own name means the table, unless it is recursive.
      Set<String> visible = new HashSet<>(ctes);
      for (CatalystNode cte : node.nodes("cteRelations")) {
        String name = cte.text("_1").toLowerCase(Locale.ROOT);
        if (node.has("allowRecursion") && node.flag("allowRecursion")) {
          visible.add(name);
        }
        collectReads(cte.node("_2"), visible, reads);
        visible.add(name);
      }
      collectReads(node.child(), visible, reads);
    } else {
      node.parts().forEach(part -> collectReads(part, ctes, reads));
    }
  }

  /** Refuses SQL that was written for dbt, and says what to write instead. */
  private static void requireNoTemplate(List<Token> tokens, Refusals refusals) {
    for (int i = 0; i + 2 < tokens.size(); i++) {
      if (tokens.get(i).is("{") && Set.of("{", "%", "#").contains(tokens.get(i + 1).text())) {
        List<Token> inside =
            tokens.stream().skip(i + 2L).takeWhile(token -> !token.is("}")).toList();
        boolean isCall = tokens.get(i + 1).is("{") && !inside.isEmpty();
        throw refusals.template(
            isCall ? "{{ " + inside.get(0).text() + " ... }}" : "a Jinja block",
            insteadOfTemplate(
                isCall ? inside.get(0).text() : "",
                inside.stream().flatMap(token -> token.string().stream()).toList()),
            tokens.get(i).line());
      }
    }
  }

  private static String insteadOfTemplate(String function, List<String> names) {
    String last = names.isEmpty() ? "NAME" : names.get(names.size() - 1);
    return switch (function) {
      case "ref" ->
          "Write the bare name, as in FROM %1$s, and declare %1$s under tables or views."
              .formatted(last);
      case "source" ->
          "Write the bare name, as in FROM %1$s, and declare sources.%1$s.".formatted(last);
      case "var" ->
          "Write :%1$s, and declare vars.%1$s.".formatted(names.isEmpty() ? last : names.get(0));
      case "this" -> "Write the table's own name, and state how far back it reads, under reads.";
      case "config" ->
          "Remove it, and write ref('x') as plain x: a table's settings are keys of the pipeline file.";
      default ->
          "Write out the SQL that it stands for. No is_incremental() is needed, since inputs are cut to the partition.";
    };
  }
}
