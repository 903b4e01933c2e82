package dev.backfill.table;

/**
 * A point in a table's history, from which its log alone can show that it is still the same table,
 * with the same columns and settings.
 *
 * @param footing names the files from which that snapshot is read
 * @param mapsColumns whether the log calls columns by other names than queries do
 * @param isRigid whether it holds for that snapshot alone, because new rows could be unreadable
 */
public record Landmark(
    String snapshotId, String tableId, String footing, boolean mapsColumns, boolean isRigid) {}
