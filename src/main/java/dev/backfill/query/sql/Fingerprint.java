package dev.backfill.query.sql;

import dev.backfill.query.catalyst.CatalystNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;

/**
 * Hashes a table's logic. The hashes are stored, so any change here makes every finished partition
 * stale.
 */
public final class Fingerprint {
  private static final Set<String> KEYWORDS =
      Set.of(
          "ALL",
          "AND",
          "ANTI",
          "AS",
          "ASC",
          "BETWEEN",
          "BY",
          "CASE",
          "CAST",
          "CROSS",
          "CUBE",
          "DESC",
          "DISTINCT",
          "ELSE",
          "END",
          "EXCEPT",
          "EXISTS",
          "FALSE",
          "FOLLOWING",
          "FROM",
          "FULL",
          "GROUP",
          "GROUPING",
          "HAVING",
          "IN",
          "INNER",
          "INTERSECT",
          "INTERVAL",
          "IS",
          "JOIN",
          "LATERAL",
          "LEFT",
          "LIKE",
          "LIMIT",
          "NATURAL",
          "NOT",
          "NULL",
          "NULLS",
          "OFFSET",
          "ON",
          "OR",
          "ORDER",
          "OUTER",
          "OVER",
          "PARTITION",
          "PRECEDING",
          "RIGHT",
          "ROLLUP",
          "ROWS",
          "SELECT",
          "SEMI",
          "SETS",
          "THEN",
          "TRUE",
          "UNBOUNDED",
          "UNION",
          "USING",
          "VALUES",
          "WHEN",
          "WHERE",
          "WINDOW",
          "WITH");

  /** After these a keyword is a name, whose case can reach the result. */
  private static final Set<String> BEFORE_A_NAME = Set.of("AS", ".", ":");

  private Fingerprint() {}

  public static String ofSql(List<Token> tokens, Map<String, Object> vars) {
    List<String> words = new ArrayList<>(List.of("sql"));
    String previous = "";
    for (Token token : tokens) {
      words.add(
          KEYWORDS.contains(token.upper()) && !BEFORE_A_NAME.contains(previous)
              ? token.upper()
              : token.text());
      previous = token.upper();
    }
    return hash(words, vars);
  }

  public static String ofClass(String name, String version, Map<String, Object> vars) {
    return hash(List.of("class", name, version), vars);
  }

  /** A hash of each SQL function of the catalog that an analysed plan calls, in a fixed order. */
  public static List<String> ofFunctionsIn(CatalystNode plan) {
    return plan.find("SQLScalarFunction", "SQLFunctionNode")
        .map(call -> ofFunction(call.node("function")))
        .distinct()
        .sorted()
        .toList();
  }

  private static String ofFunction(CatalystNode function) {
    List<String> words = new ArrayList<>(List.of(function.node("name").text("funcName")));
    for (Object field : function.values("inputParam")) {
      StructField parameter = (StructField) field;
      Metadata notes = parameter.metadata();
      words.add(parameter.name() + " " + parameter.dataType().catalogString());
      words.add(notes.contains("default") ? notes.getString("default") : "");
    }
    words.add(function.node("returnType").node("value").text("catalogString"));
    Stream.of("exprText", "queryText")
        .flatMap(body -> function.values(body).stream())
        .forEach(body -> words.add(ofSql(Token.split(body.toString()), Map.of())));
    return hash(words, Map.of());
  }

  private static String hash(List<String> words, Map<String, Object> vars) {
    StringBuilder text = new StringBuilder();
    Consumer<String> add = word -> text.append(word.length()).append(':').append(word);
    words.forEach(add);
    text.append('|');
    new TreeMap<>(vars)
        .forEach(
            (name, value) ->
                List.of(name, value.getClass().getSimpleName(), value.toString()).forEach(add));
    return DigestUtils.sha256Hex(text.toString());
  }
}
