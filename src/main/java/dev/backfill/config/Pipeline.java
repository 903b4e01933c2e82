package dev.backfill.config;

import java.time.ZoneId;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A validated pipeline file. Names of sources and tables are in lower case, and paths are absolute.
 *
 * @param location where the file is
 * @param vars strings, booleans, longs and decimals
 * @param sources in the file's order
 * @param tables in the file's order
 */
public record Pipeline(
    String location,
    ZoneId zone,
    String state,
    Map<String, Object> vars,
    @Nullable String webhook,
    Map<String, SourceSpec> sources,
    Map<String, TableSpec> tables) {
  /** The text without the passwords, keys and webhook address that this pipeline holds. */
  public String redact(String text) {
    return Secrets.redact(text, this);
  }

  @Override
  public String toString() {
    return location;
  }
}
