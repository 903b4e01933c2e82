package dev.backfill.ledger;

import dev.backfill.api.Totals;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one commit was about to replace. It stands apart from the table, so VACUUM cannot
 * touch it.
 *
 * @param folder holds the rows as Parquet, beside this record
 * @param schema the table's schema at the time, as Spark's JSON
 * @param rebuilt the commit replaced the schema too
 */
public record Backup(
    int formatVersion, String folder, String schema, boolean rebuilt, List<Item> items) {

  /**
   * One partition. "Was empty" is a digest of no rows.
   *
   * @param after the digest of the rows that the commit was to write
   * @param prior the record of the rows being replaced, if they were a finished partition's
   */
  public record Item(
      String partition,
      Digest before,
      Totals totalsBefore,
      Digest after,
      @Nullable Evidence prior) {}
}
