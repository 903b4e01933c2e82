package dev.backfill.service;

import dev.backfill.api.BackfillException;
import dev.backfill.config.Pipeline;
import dev.backfill.config.TableSpec;
import dev.backfill.ledger.BackfillRecord;
import dev.backfill.ledger.TableIdentity;
import dev.backfill.state.ProgressStore;
import dev.backfill.table.StoredTable;
import java.util.Map;
import java.util.TreeMap;

/** Refuses to act on a backfill through a pipeline whose tables are not the ones that it wrote. */
final class SameTables {
  private final Pipeline pipeline;
  private final Formats format;
  private final ProgressStore progress;

  SameTables(Pipeline pipeline, Formats format, ProgressStore progress) {
    this.pipeline = pipeline;
    this.format = format;
    this.progress = progress;
  }

  void require(BackfillRecord header) {
    Map<String, TableIdentity> found = new TreeMap<>();
    for (TableSpec spec : pipeline.tables().values()) {

      if (header.setup().tables().containsKey(spec.name())) {
        found.put(
            spec.name(),
            TableIdentity.of(
                spec.location(), pipeline.state(), format.tableId(spec.location()).orElse(null)));
      } else if (header.tables().containsKey(spec.name())) {
        requireItsSnapshot(header, spec, format.table(spec.location()));
      }
    }
    header.setup().requireSame(header.id(), found);
  }

  /** Format 1 recorded no table, but each entry names a snapshot of it. */
  private void requireItsSnapshot(BackfillRecord header, TableSpec spec, StoredTable table) {
    boolean isAnother =
        progress.entriesOf(header.id()).stream()
            .filter(entry -> entry.table().equals(spec.name()) && entry.evidence() != null)
            .reduce((older, newer) -> newer)
            .filter(entry -> table.neverHad(entry.requireEvidence().targetStamp()))
            .isPresent();
    if (isAnother) {
      throw BackfillException.refused(
          "Cannot act on the backfill " + header.id() + ".",
          "its table %s is not the one at %s, and the release that ran it did not record which."
              .formatted(spec.name(), spec.location()),
          "give the --set flags that it was run with, or start a new backfill under another id.");
    }
  }
}
