package dev.backfill.table;

/** The rows have landed, but the table lacks something that was to follow them. */
public final class IncompleteCommit extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** {@code message} says what it lacks, and how to add that. */
  public IncompleteCommit(String message, Exception cause) {
    super(message, cause);
  }
}
