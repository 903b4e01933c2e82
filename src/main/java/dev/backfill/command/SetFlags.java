package dev.backfill.command;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Setup;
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
  private static final Pattern CREDENTIAL =
      Pattern.compile(
          "notify\\b.*|sources\\..+\\.options\\..*(password|secret|token|credential).*");
  private static final Pattern ONLY_FOR_QUERIES =
      Pattern.compile("(vars|sources)\\b.*|tables\\.[^.]+\\.(sql|class|checks|reads)\\b.*");

  /** These with the others on top. */
  SetFlags under(List<String> others) {
    Map<String, String> byKey = new LinkedHashMap<>();
    Stream.concat(flags.stream(), others.stream())
        .forEach(
            flag -> {
              byKey.remove(keyOf(flag));
              byKey.put(keyOf(flag), flag);
            });
    return new SetFlags(List.copyOf(byKey.values()));
  }

  /** Those that say where the tables are and how they are partitioned. */
  SetFlags withoutQueries() {
    return new SetFlags(
        flags.stream().filter(flag -> !ONLY_FOR_QUERIES.matcher(keyOf(flag)).matches()).toList());
  }

  /** Leaves out the state's location, which whoever reads the record has found, and secrets. */
  Setup toRecord(Pipeline pipeline) {
    List<String> recorded = new ArrayList<>();
    List<String> secretKeys = new ArrayList<>();
    for (String flag : under(List.of()).flags) {
      String key = keyOf(flag);
      if (key.equals("state") || CREDENTIAL.matcher(key).matches()) {
        continue;
      }
      if (pipeline.redact(flag).equals(flag)) {
        recorded.add(flag);
      } else {
        secretKeys.add(pipeline.redact(key));
      }
    }
    return new Setup(Map.of(), recorded, secretKeys);
  }

  /** Without such a flag, the backfill would go on with the pipeline file's value in silence. */
  void requireSecretsOf(Header header, Pipeline pipeline) {
    for (String key : header.setup().secretKeys()) {
      if (flags.stream().noneMatch(flag -> pipeline.redact(keyOf(flag)).equals(key))) {
        throw BackfillException.refused(
            "Cannot act on the backfill " + header.id() + ".",
            "it was given --set " + key + ", whose value holds a secret and so was not recorded.",
            "give that flag again.");
      }
    }
  }

  /** Whether they may have put a table elsewhere than the pipeline file does. */
  boolean relocates(String table) {
    return flags.stream()
        .map(SetFlags::keyOf)
        .anyMatch(
            key -> key.matches("tables(\\." + Pattern.quote(table) + "(\\.path|\\.table)?)?"));
  }

  private static String keyOf(String flag) {
    return flag.split("=", 2)[0]
        .strip()
        .toLowerCase(Locale.ROOT)
        .replace("\"", "")
        .replaceFirst("^backfill\\.", "");
  }
}
