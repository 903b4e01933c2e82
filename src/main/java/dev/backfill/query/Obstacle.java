package dev.backfill.query;

/** Ends a walk over a plan at what keeps a batch from being one query. */
final class Obstacle extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String phrase;

  /** {@code phrase} follows the words "because of". */
  Obstacle(String phrase) {
    super(phrase, null, false, false);
    this.phrase = phrase;
  }

  static void require(boolean holds, String obstacle) {
    if (!holds) {
      throw new Obstacle(obstacle);
    }
  }

  String phrase() {
    return phrase;
  }
}
