package dev.backfill.query;

import java.util.List;
import java.util.Set;

/** Recognises SQL that was written for dbt, and says what to write instead. */
final class DbtTemplates {
  private DbtTemplates() {}

  static void refuse(List<Token> tokens, Refusals refusals) {
    for (int i = 0; i + 2 < tokens.size(); i++) {
      if (tokens.get(i).is("{") && Set.of("{", "%", "#").contains(tokens.get(i + 1).text())) {
        List<Token> inside =
            tokens.stream().skip(i + 2L).takeWhile(token -> !token.is("}")).toList();
        boolean isCall = tokens.get(i + 1).is("{") && !inside.isEmpty();
        throw refusals.template(
            isCall ? "{{ " + inside.get(0).text() + " ... }}" : "a Jinja block",
            instead(
                isCall ? inside.get(0).text() : "",
                inside.stream().flatMap(token -> token.string().stream()).toList()),
            tokens.get(i).line());
      }
    }
  }

  private static String instead(String function, List<String> names) {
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
