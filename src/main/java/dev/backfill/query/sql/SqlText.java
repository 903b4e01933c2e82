package dev.backfill.query.sql;

import dev.backfill.time.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.apache.commons.lang3.StringUtils;

/** SQL as the user wrote it, and where. */
public final class SqlText {
  private static final int LONGEST_QUOTE = 400;

  private final String sql;
  private final String origin;
  private final int firstLine;
  private final List<Token> tokens;

  /** Of SQL that was put together, each part by the line on which it starts. */
  private final NavigableMap<Integer, SqlText> parts = new TreeMap<>();

  public SqlText(String sql, String origin, int firstLine) {
    String saved = sql.startsWith("\uFEFF") ? sql.substring(1) : sql;
    List<Token> all = Token.split(saved);
    // SQL pasted from a page has no-break spaces between its words, which Spark 3.5 does not read.
    StringBuilder plain = new StringBuilder(saved.replaceAll("\\p{Zs}", " "));
    all.forEach(
        token ->
            plain.replace(token.offset(), token.offset() + token.text().length(), token.text()));
    this.sql = plain.toString();
    this.origin = origin;
    this.firstLine = firstLine;
    int end = all.size();
    while (end > 0 && all.get(end - 1).is(";")) {
      end--;
    }
    this.tokens = all.subList(0, end);
  }

  /** This query with some others before it as CTEs. Its lines still point into their own files. */
  public SqlText after(Map<String, SqlText> ctes) {
    List<String> lines = new ArrayList<>();
    Map<Integer, SqlText> starts = new HashMap<>();
    BiConsumer<String, SqlText> add =
        (opening, part) -> {
          lines.add(opening);
          starts.put(lines.size() + 1, part);
          Token last = part.tokens.get(part.tokens.size() - 1);
          lines.addAll(
              List.of(part.sql.substring(0, last.offset() + last.text().length()).split("\n", -1)));
        };
    ctes.forEach(
        (name, cte) ->
            add.accept((lines.isEmpty() ? "WITH " : "), ") + Sql.name(name) + " AS (", cte));
    add.accept(") (", this);
    SqlText whole = new SqlText(String.join("\n", lines) + "\n)", origin, firstLine);
    whole.parts.putAll(starts);
    return whole;
  }

  public String sql() {
    return sql;
  }

  /** Its tokens, without semicolons at the end. */
  public List<Token> tokens() {
    return tokens;
  }

  /** The words that follow a colon, which include every parameter. */
  public Set<String> markers() {
    Set<String> names = new TreeSet<>();
    for (int i = 1; i < tokens.size(); i++) {
      if (tokens.get(i - 1).is(":")) {
        names.add(tokens.get(i).text().replace("`", ""));
      }
    }
    return names;
  }

  /** The SQL with other SQL in the place of some parameters, colon included. */
  public String replacingMarkers(Map<String, String> replacements) {
    StringBuilder replaced = new StringBuilder(sql);
    for (int i = tokens.size() - 1; i > 0; i--) {
      Token word = tokens.get(i);
      String replacement = replacements.get(word.text().replace("`", ""));
      if (replacement != null && tokens.get(i - 1).is(":")) {
        replaced.replace(
            tokens.get(i - 1).offset(), word.offset() + word.text().length(), replacement);
      }
    }
    return replaced.toString();
  }

  /** The file and line in a few words. Line 0 gives the file alone. */
  private String place(int line) {
    Map.Entry<Integer, SqlText> part = parts.floorEntry(line);
    if (part != null) {
      return part.getValue().place(line - part.getKey() + 1);
    }
    return line < 1 ? origin : origin + ":" + (firstLine + line - 1);
  }

  /**
   * Text to append to a message: the file and line, and then that line. Line 0 gives the file
   * alone.
   */
  public String point(int line) {
    String[] lines = sql.split("\n", -1);
    return line < 1 || line > lines.length
        ? "\n    in " + origin
        : "\n    at "
            + place(line)
            + ": "
            + StringUtils.abbreviate(lines[line - 1].strip(), LONGEST_QUOTE);
  }
}
