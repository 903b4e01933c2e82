package dev.backfill.query.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A word, number, string or sign of SQL. Splitting by our own rules keeps fingerprints the same on
 * every Spark.
 */
public record Token(String text, int offset, int line) {
  private static final Pattern WORD =
      Pattern.compile(
          "[rR]'[^']*+'|[rR]\"[^\"]*+\"|`(?:[^`]++|``)*+`|\\.?\\d[\\d.]*+(?:[eE][+-]\\d)?\\w*+|[\\p{L}\\p{N}_]++|.",
          Pattern.DOTALL);

  /** The tokens of a text, without its comments and layout. */
  static List<Token> split(String sql) {
    List<Token> tokens = new ArrayList<>();
    Matcher word = WORD.matcher(sql);
    int line = 1;
    int at = 0;
    while (at < sql.length()) {
      char first = sql.charAt(at);
      int end;
      if (sql.startsWith("--", at)) {
        end = endOfLineComment(sql, at);
      } else if (sql.startsWith("/*", at)) {
        end = endOfBlockComment(sql, at);
      } else if (Character.isWhitespace(first) || Character.isSpaceChar(first)) {
        end = at + 1;
      } else {
        end =
            first == '\'' || first == '"'
                ? endOfString(sql, at)
                : word.find(at) ? word.end() : at + 1;
        tokens.add(new Token(sql.substring(at, end), at, line));
      }
      for (; at < end; at++) {
        line += sql.charAt(at) == '\n' ? 1 : 0;
      }
    }
    return List.copyOf(tokens);
  }

  public boolean is(String word) {
    return text.equalsIgnoreCase(word);
  }

  String upper() {
    return text.toUpperCase(Locale.ROOT);
  }

  /** What lies between the quotes, if it is a string. */
  Optional<String> string() {
    boolean quoted = text.length() > 1 && (text.endsWith("'") || text.endsWith("\""));
    return quoted
        ? Optional.of(
            text.substring(text.indexOf(text.charAt(text.length() - 1)), text.length() - 1)
                .replaceFirst("^.", ""))
        : Optional.empty();
  }

  private static int endOfLineComment(String sql, int start) {
    int at = start;
    while (at < sql.length() && sql.charAt(at) != '\n' && sql.charAt(at) != '\r') {
      // As in Spark, a backslash carries the comment on to the next line.
      at += sql.startsWith("\\\n", at) ? 2 : 1;
    }
    return at;
  }

  private static int endOfBlockComment(String sql, int start) {
    int depth = 1;
    int at = start + 2;
    while (at < sql.length() && depth > 0) {
      // As in Spark, comments nest but a hint inside one does not.
      int step =
          sql.startsWith("*/", at)
              ? -1
              : sql.startsWith("/*", at) && !sql.startsWith("/*+", at) ? 1 : 0;
      depth += step;
      at += step == 0 ? 1 : 2;
    }
    return at;
  }

  private static int endOfString(String sql, int start) {
    String quote = sql.substring(start, start + 1);
    int at = start + 1;
    while (at < sql.length()) {
      if (sql.charAt(at) == '\\' || sql.startsWith(quote + quote, at)) {
        at += 2;
      } else if (sql.startsWith(quote, at++)) {
        return at;
      }
    }
    return sql.length();
  }
}
