package dev.backfill.api;

/** How a command ended. */
public enum Status implements Labelled {
  SUCCEEDED(0),
  /** Nothing was executed: the result of a plan or a diff. */
  PLANNED(0),
  /** Computed and checked; waits for {@code publish}. */
  STAGED(0),
  /** A pace limit, a cancellation or a signal left work for {@code resume}. */
  INCOMPLETE(0),
  FAILED(1),
  REFUSED(2),
  CHECK_FAILED(3),
  OVERTAKEN(4);

  private final int exitCode;

  Status(int exitCode) {
    this.exitCode = exitCode;
  }

  public int exitCode() {
    return exitCode;
  }
}
