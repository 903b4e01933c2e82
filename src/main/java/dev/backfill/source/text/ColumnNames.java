package dev.backfill.source.text;

import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Matches the columns wanted to the names that a file gives them. */
final class ColumnNames {
  private static final Pattern SPACING = Pattern.compile("[\\s\\p{Z}\\p{Cf}_.-]");

  private ColumnNames() {}

  /**
   * The places of the closest matches: the same text, else in another case, else with other
   * spacing.
   */
  static List<Integer> find(String wanted, List<String> given) {
    List<Predicate<String>> tests =
        List.of(wanted::equals, wanted::equalsIgnoreCase, name -> bare(name).equals(bare(wanted)));
    return tests.stream()
        .map(
            test ->
                IntStream.range(0, given.size())
                    .filter(i -> test.test(given.get(i)))
                    .boxed()
                    .toList())
        .filter(places -> !places.isEmpty())
        .findFirst()
        .orElse(List.of());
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
