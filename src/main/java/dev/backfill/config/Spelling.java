package dev.backfill.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Guesses what a mistyped name was meant to be. */
public final class Spelling {
  private Spelling() {}

  public static String nearest(String typed, Collection<String> known) {
    String lower = typed.toLowerCase(Locale.ROOT);
    return known.stream()
        .min(
            Comparator.<String>comparingDouble(
                    name -> distance(lower, name.toLowerCase(Locale.ROOT)))
                .thenComparing(Comparator.naturalOrder()))
        .orElse("");
  }

  /** Relative to the length, or a short name would be nearest to everything. */
  private static double distance(String typed, String name) {
    return LevenshteinDistance.getDefaultInstance().apply(typed, name)
        / (double) Math.max(typed.length(), name.length());
  }
}
