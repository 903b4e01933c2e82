package dev.backfill.api;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** An enum constant as the pipeline file, the JSON output and the progress table spell it. */
public interface Labelled {
  String name();

  /** {@code LOGIC_CHANGED} is {@code logic-changed}. */
  default String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static <E extends Enum<E> & Labelled> Optional<E> find(Class<E> type, String label) {
    return Arrays.stream(type.getEnumConstants())
        .filter(e -> e.label().equalsIgnoreCase(label.strip()))
        .findFirst();
  }
}
