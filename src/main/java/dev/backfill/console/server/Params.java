package dev.backfill.console.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields of an address or a form. */
public record Params(Map<String, List<String>> values) {
  public static final Params NONE = new Params(Map.of());

  public static Params parse(@Nullable String encoded) {
    Map<String, List<String>> values = new LinkedHashMap<>();
    try {
      Stream.of(requireNonNullElse(encoded, "").split("&", -1))
          .map(field -> field.split("=", 2))
          .filter(sides -> sides.length == 2)
          .forEach(
              sides ->
                  values
                      .computeIfAbsent(
                          URLDecoder.decode(sides[0], UTF_8), name -> new ArrayList<>())
                      .add(URLDecoder.decode(sides[1], UTF_8).strip()));
    } catch (IllegalArgumentException e) {
      throw new Rejection(
          400, "Cannot read the request", "A % in it is not followed by two hexadecimal digits.");
    }
    return new Params(values);
  }

  /** The first value, or "" if there is none. */
  public String get(String name) {
    return all(name).stream().findFirst().orElse("");
  }

  public @Nullable String orNull(String name) {
    return get(name).isEmpty() ? null : get(name);
  }

  public List<String> all(String name) {
    return values.getOrDefault(name, List.of());
  }

  public Params with(String name, String value) {
    Map<String, List<String>> more = new LinkedHashMap<>(values);
    more.put(name, List.of(value));
    return new Params(more);
  }

  /** With the fields that one of them holds, as a button's value can. */
  public Params unpacked(String name) {
    Map<String, List<String>> all = new LinkedHashMap<>(without(name).values);
    all.putAll(parse(get(name)).values);
    return new Params(all);
  }

  public Params without(String... names) {
    Map<String, List<String>> fewer = new LinkedHashMap<>(values);
    List.of(names).forEach(fewer::remove);
    return new Params(fewer);
  }

  public List<Map.Entry<String, String>> fields() {
    return values.entrySet().stream()
        .flatMap(
            field ->
                field.getValue().stream()
                    .filter(value -> !value.isEmpty())
                    .map(value -> Map.entry(field.getKey(), value)))
        .toList();
  }

  public String on(String path) {
    String query =
        fields().stream()
            .map(
                field ->
                    URLEncoder.encode(field.getKey(), UTF_8)
                        + "="
                        + URLEncoder.encode(field.getValue(), UTF_8))
            .collect(joining("&"));
    return query.isEmpty() ? path : path + "?" + query;
  }
}
