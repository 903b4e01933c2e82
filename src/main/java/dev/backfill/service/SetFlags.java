package dev.backfill.service;

import static java.util.stream.Collectors.joining;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.Secrets;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Targets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A command's {@code --set} flags, each {@code key=value}: which are recorded, and how they return.
 */
record SetFlags(List<String> flags) {
  private static final Pattern MAY_MOVE_A_TABLE =
      Pattern.compile("vars\\b.*|tables(\\.[^.]+(\\.path|\\.table)?)?");
  private static final Pattern ONLY_FOR_QUERIES =
      Pattern.compile(
          "(vars|sources|views|snapshots\\.[^.]+\\.sql)\\b.*|tables\\.[^.]+\\.(sql|class|checks|reads)\\b.*");

  SetFlags overriddenBy(List<String> others) {
    Map<String, String> byKey = new LinkedHashMap<>();
    Stream.concat(flags.stream(), others.stream())
        .forEach(
            flag -> {
              byKey.remove(keyOf(flag));
              byKey.put(keyOf(flag), flag);
            });
    return new SetFlags(List.copyOf(byKey.values()));
  }

  SetFlags withoutTables() {
    return without(Pattern.compile("(approval|freeze|tables)\\b.*"));
  }

  /** Without any that is, or could hold, an {@code approval} or {@code freeze} block. */
  SetFlags withoutGuards() {
    return without(
        Pattern.compile("(approval|freeze)\\b.*|tables(\\.[^.]+(\\.(approval|freeze)\\b.*)?)?"));
  }

  private SetFlags without(Pattern keys) {
    return new SetFlags(
        flags.stream().filter(flag -> !keys.matcher(keyOf(flag)).matches()).toList());
  }

  /** Those that say where the tables are and how they are partitioned. */
  SetFlags withoutQueries() {
    return without(ONLY_FOR_QUERIES);
  }

  /** Those that leave every table where the pipeline file has it. */
  SetFlags withoutMoves() {
    return without(MAY_MOVE_A_TABLE);
  }

  /** Those of the others that set one of these keys to another value, as words for a shell. */
  String contradictedBy(List<String> others) {
    return others.stream()
        .filter(
            other ->
                !flags.contains(other)
                    && flags.stream().anyMatch(flag -> keyOf(flag).equals(keyOf(other))))
        .map(other -> " --set '" + other.replace("'", "'\\''") + "'")
        .collect(joining());
  }

  /** Leaves out the state's location, which whoever reads the record has found, and secrets. */
  Targets toRecord(Pipeline pipeline) {
    List<String> recorded = new ArrayList<>();
    List<String> secretKeys = new ArrayList<>();
    for (String flag : overriddenBy(List.of()).flags) {
      String key = keyOf(flag);
      // A login or a webhook has no bearing on the rows.
      if (key.equals("state")
          || key.startsWith("notify")
          || key.startsWith("console")
          || (key.matches("(sources|catalogs)\\..*") && Secrets.isSecretKey(key))) {
        continue;
      }
      if (pipeline.redact(flag).equals(flag) && Secrets.maskFlag(flag).equals(flag)) {
        recorded.add(flag);
      } else {
        secretKeys.add(pipeline.redact(key));
      }
    }
    return new Targets(Map.of(), recorded, secretKeys);
  }

  /** Without such a flag, the backfill would go on with the pipeline file's value in silence. */
  void requireSecretsOf(BackfillRecord backfill, Pipeline pipeline) {
    for (String key : backfill.setup().secretKeys()) {
      if (flags.stream().noneMatch(flag -> pipeline.redact(keyOf(flag)).equals(key))) {
        throw BackfillException.refused(
            "Cannot act on the backfill " + backfill.id() + ".",
            "it was given --set " + key + ", whose value holds a secret and so was not recorded.",
            "give that flag again.");
      }
    }
  }

  private static String keyOf(String flag) {
    return flag.split("=", 2)[0]
        .strip()
        .toLowerCase(Locale.ROOT)
        .replace("\"", "")
        .replaceFirst("^backfill\\.", "");
  }
}
