package dev.backfill.config;

import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * SQL, or the name of a {@code Transformation}.
 *
 * @param origin the file that holds it
 * @param firstLine the line of that file on which the SQL starts
 */
public record Logic(
    @Nullable String sql, String origin, int firstLine, @Nullable String className) {
  /** Stands in for logic that could not be read, so that reading can go on. */
  private static final Logic UNREADABLE = new Logic(null, "", 1, null);

  /** From whichever is given of the keys {@code sql}, {@code sql-file} and {@code class}. */
  static Logic in(Section block, String purposeOfSql, String... keys) {
    Optional<Logic> logic =
        switch (block.oneOf(keys).orElse("")) {
          case "sql" -> inline(block, "sql");
          case "sql-file" -> block.uri("sql-file").flatMap(uri -> sqlFile(block, uri));
          case "class" ->
              block.text("class").map(name -> new Logic(null, block.files().location(), 1, name));
          default -> {
            block.require("sql", purposeOfSql);
            yield Optional.empty();
          }
        };
    return logic.orElse(UNREADABLE);
  }

  static Optional<Logic> inline(Section block, String key) {
    // Unstripped, so that its line numbers are the file's.
    return block
        .text(key)
        .flatMap(present -> block.verbatim(key))
        .map(sql -> block.files().inline(sql, block.value(key).origin()));
  }

  private static Optional<Logic> sqlFile(Section block, String uri) {
    try {
      String sql = block.files().read(uri);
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
