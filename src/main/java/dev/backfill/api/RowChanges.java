package dev.backfill.api;

/** Old and new rows paired by the table's key. */
public record RowChanges(long added, long removed, long changed) {
  public static final RowChanges NONE = new RowChanges(0, 0, 0);
}
