package dev.backfill.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import dev.backfill.api.BackfillException;
import dev.backfill.api.Labelled;
import dev.backfill.time.Dates;
import dev.backfill.time.Reach;
import dev.backfill.time.TimeFormat;
import dev.backfill.time.Window;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * One block of the pipeline file, with keys in any letter case. A value that cannot be read is
 * noted as a problem and counts as absent, so that reading goes on to the end.
 */
final class Section {
  private final String path;
  private final ConfigOrigin origin;
  private final Problems problems;
  private final PipelineFiles files;
  private final Map<String, ConfigValue> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** The path is the block's, below {@code backfill}, and empty for that block itself. */
  Section(
      String path,
      ConfigOrigin origin,
      Map<String, ConfigValue> entries,
      Problems problems,
      PipelineFiles files) {
    this.files = files;
    this.path = path;
    this.origin = origin;
    this.problems = problems;
    entries.forEach(
        (key, value) -> {
          if (value.valueType() != ConfigValueType.NULL && values.put(key, value) != null) {
            problem(key, "is given twice, in different letter case; keep one");
          }
        });
  }

  Section allowing(List<String> known) {
    for (String key : keys()) {
      if (!known.contains(key.toLowerCase(Locale.ROOT))) {
        problem(key, "is not a known key" + Spelling.hint(key, known));
      }
    }
    return this;
  }

  PipelineFiles files() {
    return files;
  }

  /** As written, in the file's order. */
  List<String> keys() {
    return values.entrySet().stream()
        .sorted(Comparator.comparingInt(entry -> firstLine(entry.getValue())))
        .map(Map.Entry::getKey)
        .toList();
  }

  boolean has(String key) {
    return values.containsKey(key);
  }

  ConfigValue value(String key) {
    return requireNonNull(values.get(key));
  }

  boolean isOverridden(String key) {
    return has(key) && value(key).origin().description().startsWith(Overrides.ORIGIN);
  }

  /** Notes a sentence that has the key as its subject. */
  void problem(String key, String predicate) {
    problems.add(has(key) ? value(key).origin() : origin, pathTo(key) + " " + predicate + ".");
  }

  void require(String key, String purpose) {
    if (!has(key)) {
      problem(key, "is missing; it " + purpose);
    }
  }

  /** Notes the same problem for each of these keys that is given. */
  void forbid(String predicate, String... keys) {
    Stream.of(keys).filter(this::has).forEach(key -> problem(key, predicate));
  }

  /**
   * The key that is given, of some that exclude each other. One from {@code --set} displaces the
   * file's.
   */
  Optional<String> oneOf(String... keys) {
    List<String> given = Stream.of(keys).filter(this::has).toList();
    List<String> overridden = given.stream().filter(this::isOverridden).toList();
    List<String> chosen = overridden.isEmpty() ? given : overridden;
    if (chosen.size() > 1) {
      problem(chosen.get(1), "cannot be given beside " + chosen.get(0) + "; keep one");
    }
    return chosen.stream().findFirst();
  }

  /** Empty when it is absent. */
  Section section(String key) {
    if (values.get(key) instanceof ConfigObject block) {
      return new Section(pathTo(key), block.origin(), block, problems, files);
    }
    if (has(key)) {
      problem(key, "must be a block, as in " + key + " { ... }");
    }
    return new Section(pathTo(key), origin, Map.of(), problems, files);
  }

  /** A single value exactly as written, which may be blank. */
  Optional<String> verbatim(String key) {
    if (!has(key)) {
      return Optional.empty();
    }
    if (!isSingle(value(key))) {
      problem(key, "must be a single value, not a list or a block");
      return Optional.empty();
    }
    return Optional.of(written(value(key)));
  }

  Optional<String> text(String key) {
    Optional<String> text = verbatim(key).map(String::strip);
    if (text.filter(String::isEmpty).isPresent()) {
      problem(key, "is empty; give it a value or remove it");
      return Optional.empty();
    }
    return text;
  }

  /** A value as the parser reads it. Not for secrets, since the problem quotes the value. */
  <T> Optional<T> parsed(String key, Function<String, Optional<T>> parser, String expected) {
    return text(key)
        .flatMap(
            text -> {
              Optional<T> read = parser.apply(text);
              if (read.isEmpty()) {
                problem(key, "is '" + text + "', but must be " + expected);
              }
              return read;
            });
  }

  /** A path or URI, made absolute. */
  Optional<String> uri(String key) {
    return text(key).map(files::resolve);
  }

  Optional<ZoneId> zone(String key, String expected) {
    return parsed(key, Section::zoneNamed, expected);
  }

  Optional<String> word(String key, List<String> words) {
    return parsed(
        key,
        text -> words.stream().filter(text.replace('_', '-')::equalsIgnoreCase).findFirst(),
        "one of " + String.join(", ", words));
  }

  <E extends Enum<E> & Labelled> Optional<E> choice(String key, Class<E> type) {
    return word(key, Stream.of(type.getEnumConstants()).map(constant -> constant.label()).toList())
        .flatMap(label -> Labelled.find(type, label));
  }

  Optional<Boolean> flag(String key) {
    return parsed(
        key,
        text ->
            Optional.of(text)
                .filter(word -> word.matches("(?i)true|yes|on|false|no|off"))
                .map(word -> word.matches("(?i)true|yes|on")),
        "true or false");
  }

  Optional<Integer> count(String key, int least) {
    return parsed(
        key,
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("\\d{1,6}"))
                .map(Integer::valueOf)
                .filter(count -> count >= least),
        "a whole number from " + least + " to 999999");
  }

  Optional<Reach> reach(String key) {
    return parsed(key, Reach::parse, "a duration such as 12h, 6d, 2w, 3mo or 1y, or all");
  }

  /** A reach that ends. */
  Optional<Reach> duration(String key) {
    return parsed(
        key,
        text -> Reach.parse(text).filter(reach -> !reach.equals(Reach.ALL)),
        "a duration such as 6h or 2d");
  }

  /** A day, a month or an hour. */
  Optional<Window> date(String key, ZoneId zone) {
    return parsed(
        key,
        text -> {
          try {
            return Optional.of(Dates.parse(text, zone, key));
          } catch (BackfillException e) {
            return Optional.empty();
          }
        },
        "a date with the year first, such as 2024-01-31");
  }

  Optional<String> timeFormat(String key) {
    Optional<String> pattern = text(key);
    pattern
        .flatMap(text -> new TimeFormat(text).flaw())
        .ifPresent(flaw -> problem(key, "is not a usable pattern: " + flaw));
    return pattern;
  }

  /** Column names: a list, or one text with commas. */
  List<String> names(String key) {
    return list(key, "column names, as in [order_date, country]");
  }

  /** A list of single values, or one text with commas. */
  List<String> list(String key, String expected) {
    if (!(values.get(key) instanceof ConfigList list)) {
      return text(key).stream()
          .flatMap(text -> Stream.of(text.split(",")))
          .map(String::strip)
          .filter(name -> !name.isEmpty())
          .distinct()
          .toList();
    }
    if (!list.stream().allMatch(item -> isSingle(item) && !written(item).isBlank())) {
      problem(key, "must list " + expected);
      return List.of();
    }
    return list.stream().map(item -> written(item).strip()).distinct().toList();
  }

  /** Its values as written, by their whole names: HOCON reads a name with dots as nested blocks. */
  Map<String, String> flattened() {
    Map<String, String> flat = new LinkedHashMap<>();
    for (String key : keys()) {
      if (value(key) instanceof ConfigObject) {
        section(key).flattened().forEach((inner, text) -> flat.put(key + "." + inner, text));
      } else {
        verbatim(key).ifPresent(text -> flat.put(key, text));
      }
    }
    return flat;
  }

  /** The last part of its path. */
  String name() {
    return path.substring(path.lastIndexOf('.') + 1);
  }

  String pathTo(String key) {
    return path.isEmpty() ? key : path + "." + key;
  }

  private static boolean isSingle(ConfigValue value) {
    return !(value instanceof ConfigList || value instanceof ConfigObject)
        && value.valueType() != ConfigValueType.NULL;
  }

  /** Unlike {@code unwrapped}, this keeps a number's digits: 0.20 and 007. */
  static String written(ConfigValue value) {
    return value.atKey("value").getString("value");
  }

  /** Where a value starts. A block that {@code --set} has touched has only its entries' lines. */
  private static int firstLine(ConfigValue value) {
    int line = value.origin().lineNumber();
    if (line < 1 && value instanceof ConfigObject block) {
      return block.values().stream().mapToInt(Section::firstLine).min().orElse(Integer.MAX_VALUE);
    }
    return line < 1 ? Integer.MAX_VALUE : line;
  }

  private static Optional<ZoneId> zoneNamed(String text) {
    String id =
        ZoneId.getAvailableZoneIds().stream()
            .filter(text.replace(' ', '_')::equalsIgnoreCase)
            .findFirst()
            .orElse(text.toUpperCase(Locale.ROOT));
    try {
      return Optional.of(ZoneId.of(id));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }
}
