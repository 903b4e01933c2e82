package dev.backfill.console.page;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Pace;
import dev.backfill.api.Request;
import dev.backfill.api.Selection;
import dev.backfill.config.Pipeline;
import dev.backfill.console.server.Params;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.plan.Lineage;
import dev.backfill.status.Records;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The form for a new backfill as a request. It can name only dates and the pipeline's own tables.
 */
record BackfillForm(Params params) {
  private static final int LONGEST_REASON = 500;
  private static final Map<String, String> FIELDS_BY_FLAG =
      Map.of(
          "--start",
          "First",
          "--end",
          "Last",
          "--dates",
          "Dates",
          "--full",
          "All history",
          "--stage",
          "Stage it",
          "--force",
          "Also recompute what is up to date");

  /** A message of the service, with the form's fields in the place of flags. */
  static String inItsWords(String message) {
    return Pattern.compile("(?<![\\w-])--[a-z]+(?![\\w-])")
        .matcher(message)
        .replaceAll(
            flag ->
                Optional.ofNullable(FIELDS_BY_FLAG.get(flag.group()))
                    .map(field -> '"' + field + '"')
                    .orElse(flag.group()));
  }

  boolean isFull() {
    return params.get("extent").equals("full");
  }

  /** What the user filled in, without what the button that starts it carries. */
  Params fields() {
    return params.without("form-token", "once", "seen", "previewed", "made-id", "action", "edited");
  }

  /** Anything but an explicit {@code write} only stages. */
  boolean stages() {
    return !params.get("mode").equals("write");
  }

  /** Stands for all that decides the plan. The reason and the name do not. */
  String stamp() {
    return DigestUtils.sha256Hex(
        List.of(
                params.get("start"),
                params.get("end"),
                dates(),
                isFull(),
                new TreeSet<>(params.all("table")),
                stages(),
                params.get("force").isEmpty())
            .toString());
  }

  /** Whether someone has asked for its plan. */
  boolean isSent() {
    return Stream.of("start", "end", "dates", "extent", "mode")
        .anyMatch(field -> !params.get(field).isEmpty());
  }

  private List<String> dates() {
    return Stream.of(params.get("dates").split("[,;\\s]+", -1))
        .filter(date -> !date.isEmpty())
        .toList();
  }

  Request request(Pipeline pipeline) {
    boolean hasRange = params.orNull("start") != null || params.orNull("end") != null;
    long ways = Stream.of(hasRange, !dates().isEmpty(), isFull()).filter(given -> given).count();
    if (ways != 1 || (hasRange && params.orNull("start") == null)) {
      throw BackfillException.refused(
          "Cannot tell which dates are meant.",
          ways > 1
              ? "they are given in more than one way."
              : ways == 0 ? "none is given." : "the range has no first date.",
          "fill in First, or else Dates, or else tick All history.");
    }
    if (params.get("reason").length() > LONGEST_REASON) {
      throw BackfillException.refused(
          "Cannot use that reason.", "it is longer than 500 characters.", "shorten it.");
    }
    Lineage.requireKnown(pipeline.tables().keySet(), params.all("table"));
    return new Request(
        new Selection(
            params.orNull("start"),
            params.orNull("end"),
            dates(),
            List.of(),
            isFull(),
            null,
            params.all("table"),
            true,
            null,
            List.of(),
            List.of(),
            false),
        Pace.DEFAULT,
        params.orNull("id"),
        params.orNull("reason"),
        !params.get("force").isEmpty(),
        stages(),
        false,
        List.of());
  }

  /** The request that already waits for the same. */
  Optional<String> queuedIn(Records records, Request request) {
    return records.backfills().values().stream()
        .map(Records.Backfill::record)
        .filter(
            other ->
                other.state() == BackfillRecord.State.QUEUED
                    && other.request().selection().equals(request.selection())
                    && other.request().stage() == request.stage()
                    && other.request().force() == request.force())
        .map(BackfillRecord::id)
        .findFirst();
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
