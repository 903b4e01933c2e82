package dev.backfill.api;

import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. Its message gives the problem, the cause and the way out. */
public final class BackfillException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final Status status;

  public BackfillException(
      Status status, String problem, String cause, String wayOut, @Nullable Throwable origin) {
    super(problem + "\n  Cause: " + cause + "\n  Fix: " + wayOut, origin);
    this.status = status;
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

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
