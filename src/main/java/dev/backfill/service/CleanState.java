package dev.backfill.service;

import dev.backfill.ledger.Lifecycle;
import dev.backfill.state.StateFolders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;

/** {@code clean}: removes old backups, staging and scratch that nothing unfinished needs. */
record CleanState(Workspace at) {
  /** Returns a sentence for each thing removed or spared. */
  List<String> run(Duration olderThan) {
    long cutOff = at.clock().dataTime().minus(olderThan).toEpochMilli();
    List<String> told = new ArrayList<>();
    for (StateFolders.Area area : StateFolders.Area.values()) {
      at.folders()
          .contents(area)
          .forEach(
              (id, files) -> {
                if (files.stream().allMatch(file -> file.getModificationTime() <= cutOff)) {
                  told.add(remove(area, id, files));
                }
              });
    }
    return told.isEmpty() ? List.of("Nothing is that old.") : told;
  }

  private String remove(StateFolders.Area area, String id, List<FileStatus> files) {
    String what = "the %s of %s".formatted(area.label(), id);
    // Asked after the listing, so that files of a run which has just begun are never among them.
    Optional<String> need = Lifecycle.reasonToKeep(at.progress().ledger(), id);
    if (need.isPresent()) {
      return "Spared %s, %s.".formatted(what, need.get());
    }
    if (!at.folders().remove(area, id, files)) {
      return "Could not remove all of %s; check your right to delete there.".formatted(what);
    }
    return "Removed "
        + what
        + (area == StateFolders.Area.BACKUPS ? ": it can no longer be undone." : ".");
  }
}
