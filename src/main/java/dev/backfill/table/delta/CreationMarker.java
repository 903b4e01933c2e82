package dev.backfill.table.delta;

import dev.backfill.io.FileAccess;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import org.apache.hadoop.fs.FileStatus;
import org.slf4j.LoggerFactory;

/**
 * An empty file that lies in a table's folder during its first write. It tells what an interrupted
 * write left behind from a table that has lost its log, so it must not outlive that write.
 */
record CreationMarker(FileAccess storage, String folder) {
  private static final String NAME = "_backfill_creating";
  private static final Duration LIFE = Duration.ofDays(7);

  static boolean isValid(FileStatus file) {
    return file.getPath().getName().equals(NAME)
        && file.getLen() == 0
        && Instant.ofEpochMilli(file.getModificationTime()).plus(LIFE).isAfter(Instant.now());
  }

  void place() {
    storage.writeText(path(), "");
  }

  /** Never throws, because the commit before it has already landed. */
  void remove() {
    try {
      if (storage.exists(path())) {
        deleteOrInvalidate();
      }
    } catch (UncheckedIOException e) {
      LoggerFactory.getLogger(CreationMarker.class).warn("Cannot remove {}", path(), e);
    }
  }

  private void deleteOrInvalidate() {
    try {
      storage.delete(path());
    } catch (UncheckedIOException e) {
      // A role may be allowed to write here but not to delete.
      storage.writeText(path(), "The table was created. This file may be deleted.\n");
    }
  }

  private String path() {
    return folder + "/" + NAME;
  }
}
