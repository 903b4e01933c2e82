package dev.backfill.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.backfill.io.FileAccess;
import dev.backfill.ledger.Entry;
import dev.backfill.ledger.Header;
import dev.backfill.ledger.Ledger;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The progress table's rows that still bear on the ledger. Kept in a file, they spare the next
 * command a Spark job. The file is only a copy: it counts while the table is at the very commit
 * that it names.
 */
final class Recap {
  private final FileAccess storage;
  private final String path;
  private final Ledger ledger = new Ledger();
  private final Map<List<String>, Line> lines = new LinkedHashMap<>();
  private long sequence;

  /** A header or an entry, with the number of its append. */
  record Line(long sequence, @Nullable Header header, @Nullable Entry entry) {}

  /** The file's content. */
  record Copy(int formatVersion, String stamp, List<Line> lines) {}

  Recap(FileAccess storage, String state) {
    this.storage = storage;
    this.path = state + "/progress-recap.json.gz";
  }

  Ledger ledger() {
    return ledger;
  }

  /** The number of the last append. */
  long sequence() {
    return sequence;
  }

  void add(Line line) {
    Entry entry = line.entry();
    List<String> subject;
    if (entry == null) {
      Header header = requireNonNull(line.header());
      ledger.add(header);
      subject = List.of(header.id());
    } else {
      ledger.add(line.sequence(), entry);
      boolean isStages =
          entry.kind() == Entry.Kind.STAGED || entry.kind() == Entry.Kind.STAGE_FAILED;
      subject =
          List.of(
              entry.table(),
              entry.partition(),
              entry.kind().name(),
              isStages ? entry.backfillId() : "");
    }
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
