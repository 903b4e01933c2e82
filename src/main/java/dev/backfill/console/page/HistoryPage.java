package dev.backfill.console.page;

import dev.backfill.console.server.Params;
import dev.backfill.report.model.Words;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;

/** Past backfills, searchable. */
final class HistoryPage {
  private static final int A_PAGE = 50;

  private HistoryPage() {}

  static View of(PageContext context) {
    Params params = context.params();
    List<String> words = List.of(params.get("q").toLowerCase(Locale.ROOT).split("\\s+", -1));
    List<BackfillLine> found =
        BackfillLine.in(context.records())
            .filter(
                line -> {
                  // Redacted, or a search could spell out a secret.
                  String text = context.pipeline().redact(line.searchText());
                  return words.stream().allMatch(text.toLowerCase(Locale.ROOT)::contains);
                })
            .toList();
    int page =
        params.get("page").matches("[1-9]\\d{0,5}") ? Integer.parseInt(params.get("page")) : 1;
    IntFunction<String> address =
        other -> params.with("page", String.valueOf(other)).on("/history");
    return new View("history", "History", "status --json")
        .put("q", params.get("q"))
        .put("count", Words.count(found.size(), "backfill"))
        .put("backfills", found.stream().skip((page - 1L) * A_PAGE).limit(A_PAGE).toList())
        .put("newer", page == 1 ? null : address.apply(page - 1))
        .put("older", found.size() <= page * A_PAGE ? null : address.apply(page + 1));
  }
}
