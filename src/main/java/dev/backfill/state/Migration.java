package dev.backfill.state;

import static org.apache.spark.sql.functions.lit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Targets;
import dev.backfill.rows.SafeCast;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Reads what earlier formats stored as today's records. Nothing is rewritten: the progress table
 * only grows, and each row says which format it is in.
 */
final class Migration {
  private Migration() {}

  /** Format 1 has no location column. */
  static Dataset<Row> progress(Dataset<Row> stored) {
    return SafeCast.field(stored.schema(), "location").isPresent()
        ? stored
        : stored.withColumn("location", lit(null).cast("string"));
  }

  /** Format 1 stored neither a setup nor acts, and knows only who began. */
  static BackfillRecord header(int format, String json) {
    if (format > 1) {
      return StateJson.read(json, BackfillRecord.class);
    }
    ObjectNode tree = StateJson.read(json, ObjectNode.class);
    tree.set("setup", StateJson.tree(Targets.UNKNOWN));
    tree.putArray("acts");
    BackfillRecord bare = StateJson.read(tree, BackfillRecord.class);
    return bare.after(
        List.of(
            new Act(
                bare.kind().firstAct(bare.request()),
                bare.user(),
                bare.startedAt(),
                bare.request().reason(),
                null)));
  }

  static Evidence evidence(int format, String json) {
    return evidence(format, StateJson.read(json, Evidence.class));
  }

  static Backup backup(Backup stored) {
    return new Backup(
        stored.formatVersion(),
        stored.folder(),
        stored.schema(),
        stored.rebuilt(),
        stored.items().stream()
            .map(
                item ->
                    new Backup.Item(
                        item.partition(),
                        item.before(),
                        item.totalsBefore(),
                        item.after(),
                        item.prior() == null
                            ? null
                            : evidence(stored.formatVersion(), item.prior())))
            .toList(),
        stored.token(),
        stored.snapshotId());
  }

  /**
   * Before format 3, a stamp of files left out their folders' columns, and text was read with its
   * accents composed. Where there is a digest, that decides once. Any other stamp holds for what it
   * knows.
   */
  private static Evidence evidence(int format, Evidence stored) {
    if (format >= 3) {
      return stored;
    }
    Map<String, InputMark> marks = new TreeMap<>(stored.inputs());
    marks.replaceAll(
        (input, mark) ->
            mark.stamp().startsWith("files:")
                ? mark.restamped(mark.digest() == null ? mark.stamp() + ":" : "", mark.types())
                : mark);
    return stored.restamped(marks, stored.targetStamp());
  }
}
