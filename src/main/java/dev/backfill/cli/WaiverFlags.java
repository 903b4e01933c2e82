package dev.backfill.cli;

import dev.backfill.api.Request;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** Safeguards that one backfill may pass, on the record. */
final class WaiverFlags {
  @Option(
      names = "--accept-check",
      paramLabel = "NAME",
      split = CommaList.SEPARATOR,
      splitSynopsisLabel = ",",
      preprocessor = CommaList.class,
      converter = FlagValues.Name.class,
      description = "Waive a check: key, not-null, max-change, or an SQL check by its name.")
  List<String> acceptedChecks = new ArrayList<>();

  @Option(
      names = "--allow-empty",
      description = "Replace stored rows even where an input has lost its data.")
  boolean allowEmpty;

  Request.Builder applyTo(Request.Builder request) {
    acceptedChecks.forEach(request::acceptCheck);
    return allowEmpty ? request.allowEmpty() : request;
  }
}
