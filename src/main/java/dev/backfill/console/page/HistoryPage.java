package dev.backfill.console.page;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.console.server.Params;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.report.model.Words;
import dev.backfill.status.Records;
import dev.backfill.time.Dates;
import dev.backfill.time.Window;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Past backfills, searchable. */
final class HistoryPage {
  private static final int A_PAGE = 50;

  private HistoryPage() {}

  static View of(PageContext context) {
    Params params = context.params();
    List<String> words = List.of(params.get("q").toLowerCase(Locale.ROOT).split("\\s+", -1));
    Map<String, Optional<Window>> dates =
        words.stream()
            .distinct()
            .collect(toMap(word -> word, word -> asDate(word, context.pipeline())));
    List<BackfillLine> found =
        BackfillLine.in(context.records())
            .filter(
                backfill -> {
                  // Redacted, or a search could spell out a secret.
                  String text =
                      params.get("q").isEmpty()
                          ? ""
                          : context.pipeline().redact(textOf(backfill)).toLowerCase(Locale.ROOT);
                  return words.stream()
                      .allMatch(
                          word ->
                              text.contains(word)
                                  || requireNonNull(dates.get(word))
                                      .filter(date -> covers(backfill.record(), date))
                                      .isPresent());
                })
            .map(BackfillLine::of)
            .toList();
    int page =
        params.get("page").matches("[1-9]\\d{0,5}") ? Integer.parseInt(params.get("page")) : 1;
    IntFunction<String> address =
        other -> params.with("page", String.valueOf(other)).on("/history");
    return new View("history", "History", "status --json")
        .live(3)
        .put("q", params.get("q"))
        .put("count", Words.count(found.size(), "backfill"))
        .put("backfills", found.stream().skip((page - 1L) * A_PAGE).limit(A_PAGE).toList())
        .put("newer", page == 1 ? null : address.apply(page - 1))
        .put("older", found.size() <= page * A_PAGE ? null : address.apply(page + 1));
  }

  private static String textOf(Records.Backfill backfill) {
    BackfillRecord record = backfill.record();
    BackfillLine line = BackfillLine.of(backfill);
    return Stream.of(
            Stream.of(
                line.id(),
                line.state().badge(),
                record.state().label(),
                line.kind(),
                line.selection(),
                line.reason()),
            record.tables().keySet().stream(),
            record.acts().stream().map(Words::whoAndWhy))
        .flatMap(part -> part)
        .collect(joining(" "));
  }

  private static Optional<Window> asDate(String word, Pipeline pipeline) {
    try {
      return Optional.of(Dates.parse(word, pipeline.zone(), "the search"));
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  /** A whole table holds every date, and would match them all. */
  private static boolean covers(BackfillRecord backfill, Window date) {
    return backfill.scope().values().stream()
        .flatMap(List::stream)
        .anyMatch(window -> window.hasStart() && window.overlaps(date));
  }
}
