package dev.backfill.api;

import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. Its message gives the problem, the cause and the way out. */
public final class BackfillException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Status status;
  private final String problem;
  private final String why;
  private final String wayOut;

  public BackfillException(
      Status status, String problem, String cause, String wayOut, @Nullable Throwable origin) {
    super(problem, origin);
    this.status = status;
    this.problem = problem;
    this.why = cause;
    this.wayOut = wayOut;
  }

  /** Bad input, found before it could do harm. */
  public static BackfillException refused(String problem, String cause, String wayOut) {
    return new BackfillException(Status.REFUSED, problem, cause, wayOut, null);
  }

  public static BackfillException refused(
      String problem, String cause, String wayOut, Throwable origin) {
    return new BackfillException(Status.REFUSED, problem, cause, wayOut, origin);
  }

  public Status status() {
    return status;
  }

  /** What could not be done. */
  public String problem() {
    return problem;
  }

  /** The cause in words; {@link #getCause} is the exception behind it, if there is one. */
  public String why() {
    return why;
  }

  /** What the user can do about it. */
  public String wayOut() {
    return wayOut;
  }

  @Override
  public String getMessage() {
    return problem + "\n  Cause: " + why + "\n  Fix: " + wayOut;
  }
}
