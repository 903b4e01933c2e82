package dev.backfill.config;

import java.io.UncheckedIOException;
import java.util.Optional;

/** Reads the SQL of a table, a view or a check, from the pipeline file or a file of its own. */
final class LogicReader {
  static final Logic UNREADABLE = new Logic(null, "", 1, null);

  private final Section block;
  private final PipelineFiles files;

  LogicReader(Section block, PipelineFiles files) {
    this.block = block;
    this.files = files;
  }

  /** From the one that is given of the keys {@code sql}, {@code sql-file} and {@code class}. */
  Logic read(String purposeOfSql, String... keys) {
    Optional<String> key = block.oneOf(keys);
    if (key.isEmpty()) {
      block.require("sql", purposeOfSql);
    }
    return key.flatMap(
            given ->
                switch (given) {
                  case "sql" -> inline("sql");
                  case "sql-file" ->
                      block.text("sql-file").map(files::resolve).flatMap(this::sqlFile);
                  default ->
                      block
                          .text("class")
                          .map(className -> new Logic(null, files.location(), 1, className));
                })
        .orElse(UNREADABLE);
  }

  Optional<Logic> inline(String key) {
    // Unstripped, so that its lines are the file's.
    return block
        .text(key)
        .flatMap(present -> block.verbatim(key))
        .map(sql -> files.inline(sql, block.value(key).origin()));
  }

  private Optional<Logic> sqlFile(String uri) {
    try {
      String sql = files.read(uri);
      if (!sql.isBlank()) {
        return Optional.of(new Logic(sql, uri, 1, null));
      }
      block.problem("sql-file", "names " + uri + ", which is empty");
    } catch (UncheckedIOException e) {
      block.problem(
          "sql-file", "names " + uri + ", which cannot be read: " + PipelineFiles.explain(e));
    }
    return Optional.empty();
  }
}
