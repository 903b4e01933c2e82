package dev.backfill.console;

/** Ends a request with an error page. */
final class Rejection extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;
  final String title;

  Rejection(int status, String title, String explanation) {
    super(explanation);
    this.status = status;
    this.title = title;
  }

  static Rejection notFound(String what) {
    return new Rejection(404, "Not found", "There is no " + what + ".");
  }
}
