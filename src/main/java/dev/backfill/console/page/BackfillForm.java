package dev.backfill.console.page;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.console.server.Params;
import dev.backfill.plan.Lineage;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The form for a new backfill as a request. It can name only dates and the pipeline's own tables.
 */
record BackfillForm(Params params) {
  private static final int LONGEST_REASON = 500;

  /** {@code range}, {@code dates} or {@code full}. */
  String extent() {
    return Set.of("dates", "full").contains(params.get("extent")) ? params.get("extent") : "range";
  }

  /** What the user filled in, without the hidden fields of the form that starts it. */
  Params fields() {
    return params.without("form-token", "once", "seen", "made-id", "action");
  }

  /** Anything but an explicit {@code write} only stages. */
  boolean stages() {
    return !params.get("mode").equals("write");
  }

  boolean isFilledIn() {
    return extent().equals("full")
        || !params.get(extent().equals("range") ? "start" : "dates").matches("[,;\\s]*");
  }

  Request request(Pipeline pipeline) {
    if (!isFilledIn()) {
      throw BackfillException.refused(
          "Cannot plan a backfill.",
          "it has no dates.",
          "give a first date or some dates, or choose all history.");
    }
    String reason = params.get("reason");
    if (reason.length() > LONGEST_REASON) {
      throw BackfillException.refused(
          "Cannot use that reason.", "it is longer than 500 characters.", "shorten it.");
    }
    Lineage.requireKnown(pipeline.tables().keySet(), params.all("table"));
    boolean isRange = extent().equals("range");
    return new Request(
        new Selection(
            isRange ? params.orNull("start") : null,
            isRange ? params.orNull("end") : null,
            extent().equals("dates")
                ? Stream.of(params.get("dates").split("[,;\\s]+", -1))
                    .filter(date -> !date.isEmpty())
                    .toList()
                : List.of(),
            List.of(),
            extent().equals("full"),
            null,
            params.all("table"),
            true,
            null,
            List.of(),
            List.of()),
        Pace.DEFAULT,
        params.orNull("id"),
        params.orNull("reason"),
        !params.get("force").isEmpty(),
        stages(),
        false,
        List.of());
  }

  static String flagsOf(Request request) {
    return request.selection().asFlags()
        + (request.force() ? " --force" : "")
        + (request.stage() ? " --stage" : "")
        + (request.id() == null ? "" : " --id " + request.id())
        + (request.reason() == null
            ? ""
            : " --reason '" + request.reason().replace("'", "'\\''") + "'");
  }
}
