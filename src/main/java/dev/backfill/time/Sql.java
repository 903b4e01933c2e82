package dev.backfill.time;

import java.util.List;

/** Names and values as Spark SQL text that stays a name or a value. */
public final class Sql {
  private Sql() {}

  public static String name(String column) {
    return "`" + column.replace("`", "``") + "`";
  }

  public static String text(String value) {
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  /**
   * The conditions joined by OR, as a balanced tree: a long chain would overflow the parser's
   * stack.
   */
  public static String anyOf(List<String> conditions) {
    if (conditions.size() <= 1) {
      return conditions.isEmpty() ? "false" : "(" + conditions.get(0) + ")";
    }
    int half = conditions.size() / 2;
    return "("
        + anyOf(conditions.subList(0, half))
        + " OR "
        + anyOf(conditions.subList(half, conditions.size()))
        + ")";
  }
}
