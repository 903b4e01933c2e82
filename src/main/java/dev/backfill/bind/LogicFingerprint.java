package dev.backfill.bind;

import static java.util.Objects.requireNonNull;

import dev.backfill.config.Pipeline;
import dev.backfill.config.Secrets;
import dev.backfill.config.SourceSpec;
import dev.backfill.config.TableSpec;
import dev.backfill.plan.InputModel;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/**
 * The fingerprint of everything besides input rows that decides a table's content. Stored progress
 * depends on every detail.
 *
 * @param older what state formats 2 and 1 recorded for the same logic; for most tables, the same
 */
record LogicFingerprint(String current, List<String> older) {
  /** Who connects and how eagerly has no bearing on the rows, and passwords are rotated. */
  private static final Pattern INCIDENTAL =
      Pattern.compile("(?i)user|username|uid|fetchsize|querytimeout");

  private static final Pattern INCIDENTAL_BEFORE_FORMAT_3 =
      Pattern.compile("(?i)user|fetchsize|querytimeout|.*(password|secret|token|credential).*");

  /**
   * @param query the fingerprint of the SQL or the class
   * @param functions those of the SQL functions that it calls
   */
  static LogicFingerprint of(
      Pipeline pipeline,
      TableSpec spec,
      String query,
      List<String> functions,
      List<InputModel> inputs) {
    BiFunction<BiFunction<String, String, Optional<String>>, List<String>, String> hash =
        (option, more) -> {
          List<String> parts = parts(pipeline, spec, query, inputs, option);
          parts.addAll(more);
          return DigestUtils.sha256Hex(String.join("\0", parts)).substring(0, 32);
        };
    return new LogicFingerprint(
        hash.apply(LogicFingerprint::withoutLogin, functions),
        List.of(
            hash.apply(LogicFingerprint::inFormat2, functions),
            hash.apply(
                (key, value) ->
                    Optional.of(Secrets.maskLogins(value, pipeline))
                        .filter(masked -> !INCIDENTAL_BEFORE_FORMAT_3.matcher(key).matches()),
                List.of())));
  }

  static Map<String, String> withoutLogins(Map<String, String> options) {
    Map<String, String> kept = new TreeMap<>();
    options.forEach(
        (key, value) -> withoutLogin(key, value).ifPresent(rest -> kept.put(key, rest)));
    return kept;
  }

  /** Only a login is left out, and by its place. All else may decide rows, secret or not. */
  private static Optional<String> withoutLogin(String key, String value) {
    if (INCIDENTAL.matcher(key).matches() || Secrets.namesCredential(key)) {
      return Optional.empty();
    }
    // The space keeps a parameter such as bypass from being taken for a password.
    return Optional.of(
        key.equalsIgnoreCase("url")
            ? Secrets.withoutLogin(value.replaceAll("(?<=\\p{Alpha})(pass|sig)=", "$1 ="))
            : value);
  }

  private static Optional<String> inFormat2(String key, String value) {
    if (INCIDENTAL.matcher(key).matches()
        || INCIDENTAL_BEFORE_FORMAT_3.matcher(key).matches()
        || Secrets.isLogin(key, value)) {
      return Optional.empty();
    }
    return Optional.of(
        key.equalsIgnoreCase("url")
            ? Secrets.withoutLogin(value)
            : Secrets.maskLoginsInUrls(value));
  }

  private static List<String> parts(
      Pipeline pipeline,
      TableSpec spec,
      String query,
      List<InputModel> inputs,
      BiFunction<String, String, Optional<String>> option) {
    List<String> parts =
        new ArrayList<>(
            List.of(
                query,
                pipeline.zone().normalized().getId(),
                partitioning(spec),
                String.valueOf(spec.schema())));
    for (InputModel input : inputs) {
      parts.addAll(
          List.of(
              input.name(), input.reach().before().toString(), input.reach().after().toString()));
      SourceSpec source = pipeline.sources().get(input.name());
      if (input.isSnapshot()) {
        // Its history decides the rows, whatever query captures it.
        parts.add("snapshot");
      } else if (source == null) {
        parts.add(partitioning(requireNonNull(pipeline.tables().get(input.name()))));
      } else {
        Stream.<@Nullable Object>of(
                source.format(),
                source.location(),
                source.schema(),
                source.timeColumns(),
                source.timeFormat(),
                source.dateOrder(),
                source.decimalSeparator())
            .forEach(part -> parts.add(String.valueOf(part).replaceAll("\\s+", " ").strip()));
        new TreeMap<>(source.options())
            .forEach(
                (key, value) ->
                    option.apply(key, value).ifPresent(kept -> parts.add(key + "=" + kept)));
      }
    }
    // Rows on record were read in the pipeline's zone unless this says otherwise.
    Stream.concat(
            Stream.of(spec.name()),
            inputs.stream().filter(input -> !input.isSnapshot()).map(InputModel::name))
        .forEach(
            name -> {
              SourceSpec source = pipeline.sources().get(name);
              ZoneId zone =
                  (source != null
                          ? source.location()
                          : requireNonNull(pipeline.tables().get(name)).location())
                      .writerZone();
              if (zone != null && !zone.normalized().equals(pipeline.zone().normalized())) {
                parts.add(name + " is written in " + zone.normalized());
              }
            });
    return parts;
  }

  private static String partitioning(TableSpec spec) {
    return spec.grain().label()
        + " "
        + spec.partitionColumn().toLowerCase(Locale.ROOT)
        + " "
        + spec.partitionFormat();
  }
}
