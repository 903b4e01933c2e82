package dev.backfill.config;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Guesses what a mistyped name was meant to be. */
public final class Spelling {
  private Spelling() {}

  /** The nearest known name, if a slip of the fingers or a part left off could explain it. */
  public static Optional<String> nearest(String typed, Collection<String> known) {
    String word = bare(typed);
    return known.stream()
        .filter(name -> isNear(word, bare(name)))
        .min(
            Comparator.<String>comparingInt(name -> distance(word, bare(name)))
                .thenComparing(Comparator.naturalOrder()));
  }

  /** "; the nearest is x", or else all the names that there are. */
  public static String hint(String typed, Collection<String> known) {
    return nearest(typed, known)
        .map(name -> "; the nearest is " + name)
        .orElse(
            known.isEmpty() || known.size() > 25
                ? ""
                : "; choose from " + String.join(", ", known));
  }

  private static boolean isNear(String typed, String name) {
    int shorter = Math.min(typed.length(), name.length());
    boolean sameLetters =
        Arrays.equals(typed.chars().sorted().toArray(), name.chars().sorted().toArray());
    return distance(typed, name)
            <= Math.max(sameLetters ? 2 : 1, Math.max(typed.length(), name.length()) / 3)
        || (shorter >= 3 && (name.startsWith(typed) || typed.startsWith(name)))
        || (shorter >= 4 && (name.endsWith(typed) || typed.endsWith(name)));
  }

  private static String bare(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
  }

  private static int distance(String typed, String name) {
    return LevenshteinDistance.getDefaultInstance().apply(typed, name);
  }
}
