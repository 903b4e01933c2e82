package dev.backfill.bind;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.io.FileAccess;
import dev.backfill.state.StateJson;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Stream;

/**
 * The last few bindings, in a file beside the progress table. It is only a copy: one that is
 * absent, torn or made under another key is passed over.
 */
final class BindingCache {
  private static final int LAYOUT = 1;

  /** Commands with other {@code --table} or {@code --set} flags may take turns. */
  private static final int MOST_BINDINGS = 8;

  private final FileAccess files;
  private final String path;

  /** The file's content, the newest binding first. */
  record Copy(int layout, List<Binding> bindings) {}

  BindingCache(FileAccess files, String path) {
    this.files = files;
    this.path = path;
  }

  List<Binding> all() {
    try {
      return files
          .readCopy(path)
          .map(bytes -> StateJson.read(new String(bytes, UTF_8), Copy.class))
          .filter(copy -> copy.layout() == LAYOUT)
          .map(Copy::bindings)
          .orElse(List.of());
    } catch (UncheckedIOException e) {
      return List.of();
    }
  }

  void add(Binding binding) {
    Stream<Binding> others =
        all().stream()
            .filter(
                older ->
                    !older.key().equals(binding.key())
                        || !binding.tables().keySet().containsAll(older.tables().keySet()));
    Copy copy =
        new Copy(LAYOUT, Stream.concat(Stream.of(binding), others).limit(MOST_BINDINGS).toList());
    files.writeCopy(path, StateJson.write(copy).getBytes(UTF_8));
  }
}
