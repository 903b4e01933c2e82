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
 * @param inFormatOne what state format 1 recorded for the same logic; for most tables, the same
 */
record LogicFingerprint(String current, String inFormatOne) {
  /** Who connects and how eagerly has no bearing on the rows, and passwords are rotated. */
  private static final Pattern INCIDENTAL_OPTION =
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
    List<String> current = parts(pipeline, spec, query, inputs, LogicFingerprint::withoutLogin);
    current.addAll(functions);
    return new LogicFingerprint(
        hash(current),
        hash(
            parts(
                pipeline,
                spec,
                query,
                inputs,
                (key, value) -> Optional.of(Secrets.maskLogins(value, pipeline)))));
  }

  /** Secrets are left out by their place, not by their text, which a database's name may share. */
  private static Optional<String> withoutLogin(String key, String value) {
    if (Secrets.isLogin(key, value) || key.matches("(?i)username|uid")) {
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
      if (source == null) {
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
                (key, value) -> {
                  if (!INCIDENTAL_OPTION.matcher(key).matches()) {
                    option.apply(key, value).ifPresent(kept -> parts.add(key + "=" + kept));
                  }
                });
      }
    }
    // Rows on record were read in the pipeline's zone unless this says otherwise.
    Stream.concat(Stream.of(spec.name()), inputs.stream().map(InputModel::name))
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

  private static String hash(List<String> parts) {
    return DigestUtils.sha256Hex(String.join("\0", parts)).substring(0, 32);
  }

  private static String partitioning(TableSpec spec) {
    return spec.grain().label()
        + " "
        + spec.partitionColumn().toLowerCase(Locale.ROOT)
        + " "
        + spec.partitionFormat();
  }
}
