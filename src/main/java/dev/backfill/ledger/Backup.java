package dev.backfill.ledger;

import dev.backfill.api.Totals;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows that one commit removed, or was about to. It stands apart from the table, so VACUUM
 * cannot touch it.
 *
 * @param folder holds the rows as Parquet, beside this record
 * @param schema the table's schema at the time, as Spark's JSON
 * @param rebuilt the commit replaced the schema too
 * @param token the one that the commit carries
 * @param snapshotId the snapshot that the rows were read from
 */
public record Backup(
    int formatVersion,
    String folder,
    String schema,
    boolean rebuilt,
    List<Item> items,
    String token,
    String snapshotId) {

  /**
   * One partition. "Was empty" is a digest of no rows.
   *
   * @param after the digest of the rows that the commit was to write
   * @param prior the record of the rows being replaced, if a backfill had written them
   * @param digestsOnly the backup has no copy of these rows, so an undo cannot go back to them
   */
  public record Item(
      String partition,
      Digest before,
      Totals totalsBefore,
      Digest after,
      @Nullable Evidence prior,
      boolean digestsOnly) {
    public Item(
        String partition,
        Digest before,
        Totals totalsBefore,
        Digest after,
        @Nullable Evidence prior) {
      this(partition, before, totalsBefore, after, prior, false);
    }
  }
}
