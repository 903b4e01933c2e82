package dev.backfill.console.server;

/** Ends a request with an error page. */
public final class Rejection extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public final int status;
  public final String title;

  public Rejection(int status, String title, String explanation) {
    super(explanation);
    this.status = status;
    this.title = title;
  }

  public static Rejection notFound(String what) {
    return new Rejection(404, "Not found", "There is no " + what + ".");
  }
}
