package dev.backfill.table;

/** Another writer changed the rows that a commit was to replace, so the commit did not happen. */
public final class RowsChanged extends RuntimeException {
  public static final String MESSAGE =
      "Another writer changed these partitions after they were read.";
  private static final long serialVersionUID = 1L;

  public RowsChanged() {
    super(MESSAGE);
  }
}
