package dev.backfill.query.catalyst;

/** Thrown where a plan holds something that the analysis or the labelling has no rule for. */
public final class Obstacle extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String phrase;

  /** {@code phrase} follows the words "because of". */
  public Obstacle(String phrase) {
    super(phrase, null, false, false);
    this.phrase = phrase;
  }

  public static void require(boolean holds, String obstacle) {
    if (!holds) {
      throw new Obstacle(obstacle);
    }
  }

  public String phrase() {
    return phrase;
  }
}
