package dev.backfill.source.text;

/** A value that cannot be read for certain. The caller adds the file, line and column. */
final class BadValue extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String flaw;
  private final String fix;

  /** The flaw completes a sentence whose subject is the value. */
  BadValue(String flaw, String fix) {
    super(flaw, null, false, false);
    this.flaw = flaw;
    this.fix = fix;
  }

  String flaw() {
    return flaw;
  }

  String fix() {
    return fix;
  }
}
