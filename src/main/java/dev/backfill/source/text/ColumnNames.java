package dev.backfill.source.text;

import com.fasterxml.jackson.databind.JsonNode;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Matches the columns wanted to the names in a CSV header or the keys of JSON objects. */
final class ColumnNames {
  private static final Pattern SPACING = Pattern.compile("[\\s\\p{Z}\\p{Cf}_.-]");
  private static final int MOST_SHAPES = 1000;

  private final List<String> wanted;

  /** The matches for each list of keys, which most objects of a file share. */
  private final Map<List<String>, List<List<Integer>>> placesByShape = new HashMap<>();

  ColumnNames(StructType struct) {
    this.wanted = List.of(struct.fieldNames());
  }

  /** Each column's node, or null where the object lacks the key. */
  @Nullable Object[] pick(JsonNode object) {
    List<String> keys = new ArrayList<>();
    object.fieldNames().forEachRemaining(keys::add);
    if (placesByShape.size() > MOST_SHAPES) {
      placesByShape.clear();
    }
    List<List<Integer>> places =
        placesByShape.computeIfAbsent(keys, shape -> findAll(wanted, shape));
    @Nullable Object[] cells = new Object[wanted.size()];
    for (int i = 0; i < cells.length; i++) {
      if (places.get(i).size() > 1) {
        throw new BadValue(
            "has more than one key that could be " + wanted.get(i),
            "spell it in the schema exactly as the one you mean");
      }
      cells[i] = places.get(i).isEmpty() ? null : object.get(keys.get(places.get(i).get(0)));
    }
    return cells;
  }

  /**
   * The places of the closest matches: the same text, else in another case, else with other
   * spacing.
   */
  static List<Integer> find(String wanted, List<String> given) {
    List<Predicate<String>> tests =
        List.of(wanted::equals, wanted::equalsIgnoreCase, name -> bare(name).equals(bare(wanted)));
    for (Predicate<String> test : tests) {
      List<Integer> places =
          IntStream.range(0, given.size()).filter(i -> test.test(given.get(i))).boxed().toList();
      if (!places.isEmpty()) {
        return places;
      }
    }
    return List.of();
  }

  /**
   * As {@link #find} for each column, but a name that is exactly one column's is never another's
   * too.
   */
  static List<List<Integer>> findAll(List<String> wanted, List<String> given) {
    return wanted.stream()
        .map(
            column ->
                find(column, given).stream()
                    .filter(
                        place ->
                            given.get(place).equalsIgnoreCase(column)
                                || wanted.stream().noneMatch(given.get(place)::equalsIgnoreCase))
                    .toList())
        .toList();
  }

  private static String bare(String name) {
    return SPACING
        .matcher(Normalizer.normalize(name, Normalizer.Form.NFC))
        .replaceAll("")
        .toLowerCase(Locale.ROOT);
  }
}
