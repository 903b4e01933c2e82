package dev.backfill.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Ledger;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * The progress table's rows that still bear on the ledger. Kept in a file, they spare the next
 * command a Spark job. The file is only a copy: it counts while the table is at the very commit
 * that it names.
 */
final class ProgressCache {
  private final FileAccess storage;
  private final String path;
  private final Ledger ledger = new Ledger();
  private final Map<String, String> locations;
  private final Map<List<String>, ProgressLine> lines = new LinkedHashMap<>();
  private long sequence;

  /** The file's content. */
  record Copy(int formatVersion, String stamp, List<ProgressLine> lines) {}

  ProgressCache(FileAccess storage, String state, Map<String, String> locations) {
    this.storage = storage;
    this.locations = locations;
    this.path = state + "/progress-recap.json.gz";
  }

  Ledger ledger() {
    return ledger;
  }

  /** The number of the last append. */
  long sequence() {
    return sequence;
  }

  void add(ProgressLine line) {
    line.addTo(ledger, locations);
    List<String> subject = line.subject();
    lines.remove(subject);
    lines.put(subject, line);
    sequence = line.sequence();
  }

  /** False if the file is absent, torn or of another commit. */
  boolean load(String stamp) {
    Copy copy;
    try {
      copy =
          StateJson.read(
              storage.<String>at(
                  path,
                  (fileSystem, file) -> {
                    try (InputStream in = new GZIPInputStream(fileSystem.open(file))) {
                      return new String(in.readAllBytes(), UTF_8);
                    }
                  }),
              Copy.class);
    } catch (UncheckedIOException e) {
      return false;
    }
    boolean current =
        copy.formatVersion() == StateJson.FORMAT_VERSION
            && !stamp.isEmpty()
            && copy.stamp().equals(stamp);
    if (current) {
      copy.lines().forEach(this::add);
    }
    return current;
  }

  void save(String stamp) {
    storage.at(
        path,
        (fileSystem, file) -> {
          try (OutputStream out = new GZIPOutputStream(fileSystem.create(file, true))) {
            StateJson.write(
                new Copy(StateJson.FORMAT_VERSION, stamp, List.copyOf(lines.values())), out);
          }
          return file;
        });
  }
}
