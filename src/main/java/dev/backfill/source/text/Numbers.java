package dev.backfill.source.text;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one column's numbers exactly. The decimal separator is a point unless the source says
 * otherwise.
 */
final class Numbers {
  private static final int LONGEST = 400;
  private static final int DIGITS_A_SPREADSHEET_SHOWS = 11;
  private static final String POINT = ".";
  private static final String COMMA = ",";
  static final List<String> SEPARATORS = List.of(POINT, COMMA);
  private static final Pattern PARTS =
      Pattern.compile(
          "(?<open>\\()?(?<sign>[-+])? ?(?<currency>\\p{Sc})? ?(?<inner>[-(])?(?<digits>[.,]?\\d(?:[\\d.,' ]*[\\d.,])?)(?<exponent>[eE][-+]?\\d{1,3})? ?(?<suffix>\\p{Sc})?(?<close>[-)])?");
  private static final Pattern SIGNS = Pattern.compile("[-+]?|\\(\\)");
  private static final Pattern WITH_POINT =
      Pattern.compile(
          "(?:\\d*|[1-9]\\d{0,2}([,' ])\\d{3}(?:\\1\\d{3})*|[1-9]\\d?(?:,\\d\\d)+,\\d{3})(?:\\.\\d*)?");
  private static final Pattern EITHER_WAY = Pattern.compile("[1-9]\\d{0,2}[.,]\\d{3}");

  private final TextSettings settings;

  /** See {@link ColumnConventions}. */
  private final Supplier<Set<String>> conventions;

  private final boolean decimalComma;

  Numbers(TextSettings settings, Supplier<Set<String>> conventions) {
    this.settings = settings;
    this.conventions = conventions;
    this.decimalComma = Objects.equals(settings.decimalSeparator(), ',');
  }

  /** The decimal separator that the text proves, and its currency sign. */
  static List<String> conventionsIn(String text) {
    Matcher parts = partsOf(text);
    if (parts == null) {
      return List.of();
    }
    boolean point = WITH_POINT.matcher(parts.group("digits")).matches();
    boolean comma = WITH_POINT.matcher(swapped(parts.group("digits"))).matches();
    return Stream.of(
            point == comma ? "" : point ? POINT : COMMA, joined(parts, "currency", "suffix"))
        .filter(convention -> !convention.isEmpty())
        .toList();
  }

  /**
   * @param decimals how many the column holds
   */
  BigDecimal read(String text, int decimals) {
    if (isPlain(text)) {
      return new BigDecimal(text);
    }
    Matcher parts = partsOf(text);
    if (parts == null) {
      throw notANumber();
    }
    String written = parts.group("digits");
    String digits = decimalComma ? swapped(written) : written;
    if (!WITH_POINT.matcher(digits).matches()) {
      throw WITH_POINT.matcher(swapped(digits)).matches() ? otherSeparator() : notANumber();
    }
    String exponent = joined(parts, "exponent");
    BigDecimal value = new BigDecimal(digits.replaceAll("[,' ]", "") + exponent);
    if (settings.decimalSeparator() == null
        && exponent.isEmpty()
        && EITHER_WAY.matcher(written).matches()) {
      requireOneMeaning(written, decimals);
    }
    if (value.scale() < 0
        && value.precision() > 1
        && value.precision() - value.scale() > DIGITS_A_SPREADSHEET_SHOWS
        && decimals != Integer.MAX_VALUE) {
      throw new BadValue(
          "has lost its last digits, as when a spreadsheet shortens a long number",
          "export it in full, or declare the column as DOUBLE in " + settings.key("schema"));
    }
    requireOneCurrency(joined(parts, "currency", "suffix"));
    String signs = joined(parts, "open", "sign", "inner", "close");
    return signs.isEmpty() || signs.equals("+") ? value : value.negate();
  }

  /**
   * Nearly every value is digits with at most a minus and a point, and needs no regular expression.
   */
  private boolean isPlain(String text) {
    int first = text.startsWith("-") ? 1 : 0;
    int point = text.indexOf('.');
    for (int i = first; i < text.length(); i++) {
      if (i != point && (text.charAt(i) < '0' || text.charAt(i) > '9')) {
        return false;
      }
    }
    return text.length() <= LONGEST
        && (point < 0
            ? text.length() > first
            : point > first && !decimalComma && point != text.length() - 4);
  }

  /** 1,234 and 1.200 are each a thousand times larger in one country than in another. */
  private void requireOneMeaning(String written, int decimals) {
    boolean doubtful =
        written.contains(COMMA) || (decimals < 3 && written.endsWith("0".repeat(3 - decimals)));
    if (conventions.get().contains(COMMA) || (doubtful && !conventions.get().contains(POINT))) {
      throw new BadValue(
          "could be %s or %s"
              .formatted(
                  written.replaceAll("[.,]", ""),
                  new BigDecimal(written.replace(',', '.')).stripTrailingZeros().toPlainString()),
          "set " + settings.key("decimal-separator") + " to \".\" or \",\"");
    }
  }

  private void requireOneCurrency(String currency) {
    if (!currency.isEmpty()
        && conventions.get().stream()
            .anyMatch(
                convention -> !SEPARATORS.contains(convention) && !convention.equals(currency))) {
      throw new BadValue(
          "is in a column that mixes currencies",
          "declare it as STRING in " + settings.key("schema") + ", and convert it in SQL");
    }
  }

  private BadValue otherSeparator() {
    Character stated = settings.decimalSeparator();
    return stated == null
        ? new BadValue(
            "may have a decimal comma",
            "if the file writes numbers that way, set "
                + settings.key("decimal-separator")
                + " = \",\"; if not, correct the value")
        : new BadValue(
            "is not a number with \"" + stated + "\" as its decimal separator",
            "correct the value or " + settings.key("decimal-separator"));
  }

  private BadValue notANumber() {
    return new BadValue(
        "is not a number",
        "correct it or, if it stands for no value, name it in "
            + settings.key("options.nullValue"));
  }

  private static @Nullable Matcher partsOf(String text) {
    Matcher parts = PARTS.matcher(text.replace('\u2212', '-').replace('\u2019', '\''));
    return text.length() <= LONGEST
            && parts.matches()
            && SIGNS.matcher(joined(parts, "open", "sign", "inner", "close")).matches()
        ? parts
        : null;
  }

  private static String joined(Matcher parts, String... groups) {
    return Arrays.stream(groups)
        .map(group -> requireNonNullElse(parts.group(group), ""))
        .collect(joining());
  }

  private static String swapped(String digits) {
    return digits.replace('.', '_').replace(',', '.').replace('_', ',');
  }
}
