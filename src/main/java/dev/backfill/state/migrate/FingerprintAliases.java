package dev.backfill.state.migrate;

import dev.backfill.io.FileAccess;
import java.util.List;

/**
 * Maps today's fingerprint to the one under which the same logic is on record: from before its SQL
 * was reworded, or from an older format. Older fingerprints covered less, so the first run that
 * meets one takes it to stand for the present logic. Each alias is an empty file, named after its
 * three parts.
 */
public final class FingerprintAliases {
  /** The table's records that say {@code recorded} were made by the logic {@code current}. */
  public record Alias(String table, String current, String recorded) {}

  private final FileAccess files;
  private final String folder;

  public FingerprintAliases(FileAccess files, String state) {
    this.files = files;
    this.folder = state + "/fingerprints";
  }

  public List<Alias> all() {
    return files.list(folder).stream()
        .map(file -> file.getPath().getName().split("\\.", -1))
        .filter(parts -> parts.length == 3)
        .map(parts -> new Alias(parts[0], parts[1], parts[2]))
        .toList();
  }

  public void add(Alias alias) {
    files.writeText(
        folder + "/" + String.join(".", alias.table(), alias.current(), alias.recorded()), "");
  }
}
