package dev.backfill.state.migrate;

import static java.util.Objects.requireNonNullElse;
import static org.apache.spark.sql.functions.lit;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.backfill.ledger.Act;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.Backup;
import dev.backfill.ledger.Evidence;
import dev.backfill.ledger.InputMark;
import dev.backfill.ledger.Targets;
import dev.backfill.rows.SafeCast;
import dev.backfill.state.StateJson;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Reads what earlier formats stored as today's records. Nothing is rewritten: the progress table
 * only grows, and each row says which format it is in.
 */
public final class Migration {
  /** No table's history holds this, so digests decide whether the backup's commit landed. */
  private static final String UNRECORDED = "unrecorded";

  private Migration() {}

  /** Format 1 has no location column. */
  public static Dataset<Row> progress(Dataset<Row> stored) {
    return SafeCast.field(stored.schema(), "location").isPresent()
        ? stored
        : stored.withColumn("location", lit(null).cast("string"));
  }

  /**
   * Format 1 stored neither a setup nor acts, and knows only who began. Nothing was frozen before
   * format 3.
   */
  public static BackfillRecord backfill(int format, String json) {
    ObjectNode tree = StateJson.read(json, ObjectNode.class);
    if (!tree.has("frozen")) {
      tree.putArray("frozen");
    }
    if (format > 1) {
      return StateJson.read(tree, BackfillRecord.class);
    }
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

  public static Evidence evidence(int format, String json) {
    return evidence(format, StateJson.read(json, Evidence.class));
  }

  /**
   * Takes a table's backups, oldest first. Format 1 copied a partition's rows only into the first,
   * and recorded neither the commit's token nor the snapshot.
   */
  public static List<Backup> backups(List<Backup> stored) {
    Set<String> copied = new HashSet<>();
    List<Backup> backups = new ArrayList<>();
    for (Backup backup : stored) {
      String token = requireNonNullElse(backup.token(), UNRECORDED);
      List<Backup.Item> items = new ArrayList<>();
      for (Backup.Item item : backup.items()) {
        boolean isRepeat = !copied.add(item.partition());
        Evidence prior = item.prior();
        items.add(
            new Backup.Item(
                item.partition(),
                item.before(),
                item.totalsBefore(),
                item.after(),
                prior == null ? null : evidence(backup.formatVersion(), prior),
                isRepeat && token.equals(UNRECORDED)));
      }
      backups.add(
          new Backup(
              backup.formatVersion(),
              backup.folder(),
              backup.schema(),
              backup.rebuilt(),
              List.copyOf(items),
              token,
              requireNonNullElse(backup.snapshotId(), UNRECORDED)));
    }
    return backups;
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
