package dev.backfill.console;

import static java.util.Objects.requireNonNull;

import dev.backfill.report.Words;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Past backfills, searchable. */
final class HistoryPage {
  private static final int A_PAGE = 50;

  private HistoryPage() {}

  static View of(Visit visit, Watcher.Known known) {
    Params params = visit.params();
    List<String> words = List.of(params.get("q").toLowerCase(Locale.ROOT).split("\\s+", -1));
    List<BackfillLine> found =
        BackfillLine.in(known.records())
            .filter(
                line -> {
                  Set<String> tables =
                      requireNonNull(known.records().backfills().get(line.id()))
                          .header()
                          .tables()
                          .keySet();
                  // Redacted, or a search could spell out a secret.
                  String text =
                      known
                          .pipeline()
                          .redact(
                              String.join(
                                  " ",
                                  line.id(),
                                  line.state(),
                                  line.kind(),
                                  line.user(),
                                  line.started(),
                                  line.selection(),
                                  line.reason(),
                                  String.join(" ", tables)));
                  return words.stream().allMatch(text.toLowerCase(Locale.ROOT)::contains);
                })
            .toList();
    int page =
        params.get("page").matches("[1-9]\\d{0,5}") ? Integer.parseInt(params.get("page")) : 1;
    return new View("history", "History", "status --json")
        .put("q", params.get("q"))
        .put("count", Words.count(found.size(), "backfill"))
        .put("backfills", found.stream().skip((page - 1L) * A_PAGE).limit(A_PAGE).toList())
        .put(
            "newer",
            page == 1 ? null : params.with("page", String.valueOf(page - 1)).on(visit.path()))
        .put(
            "older",
            found.size() <= page * A_PAGE
                ? null
                : params.with("page", String.valueOf(page + 1)).on(visit.path()));
  }
}
