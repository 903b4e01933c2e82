package dev.backfill.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A Delta table's commit files, read by the open protocol: no Spark job, and no Delta internals.
 */
public final class CommitLog {
  private static final Pattern COMMIT_FILE = Pattern.compile("\\d{20}\\.json");

  private final Storage storage;
  private final String folder;

  public CommitLog(Storage storage, String tablePath) {
    this.storage = storage;
    this.folder = tablePath + "/_delta_log";
  }

  /** The newest version, or -1 where there is no commit. */
  public long latestVersion() {
    return storage.list(folder).stream()
        .map(file -> file.getPath().getName())
        .filter(COMMIT_FILE.asMatchPredicate())
        .mapToLong(name -> Long.parseLong(name.substring(0, 20)))
        .max()
        .orElse(-1);
  }

  /**
   * Names a version together with its commit's content, so that the same version number of a
   * dropped and recreated table does not match. Empty when the commit has been cleaned up.
   */
  public String stamp(long version) {
    return read(version, action -> {}).map(hash -> version + ":" + hash).orElse("");
  }

  /** Whether a stamp names the newest commit. */
  public boolean endsAt(String stamp) {
    return !stamp.isEmpty() && stamp.equals(stamp(latestVersion()));
  }

  Optional<JsonNode> checksum(long version) {
    try {
      return Optional.of(
          StateJson.read(
              storage.readText(String.format(Locale.ROOT, "%s/%020d.crc", folder, version)),
              JsonNode.class));
    } catch (UncheckedIOException e) {
      return Optional.empty();
    }
  }

  /** The version that a stamp names, or -1 for any other text. */
  public static long versionOf(String stamp) {
    return stamp.matches("\\d+:\\w+") ? Long.parseLong(stamp.substring(0, stamp.indexOf(':'))) : -1;
  }

  /** Hands over a commit's actions; false when the commit has been cleaned up. */
  public boolean forEachAction(long version, Consumer<JsonNode> action) {
    return read(version, line -> action.accept(StateJson.read(line, JsonNode.class))).isPresent();
  }

  /** The {@code userMetadata} of each commit after a version, with "" for none. */
  public NavigableMap<Long, String> tagsAfter(long version) {
    NavigableMap<Long, String> tags = new TreeMap<>();
    long latest = latestVersion();
    for (long next = version + 1; next <= latest; next++) {
      long at = next;
      tags.put(at, "");
      forEachAction(
          at,
          action -> {
            if (action.has("commitInfo")) {
              tags.put(at, action.at("/commitInfo/userMetadata").asText());
            }
          });
    }
    return tags;
  }

  /** Where a commit that may have landed did land. */
  public Optional<Long> find(String tag, long after) {
    return tagsAfter(after).entrySet().stream()
        .filter(commit -> commit.getValue().equals(tag))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  private Optional<String> read(long version, Consumer<String> lines) {
    return storage.at(
        String.format(Locale.ROOT, "%s/%020d.json", folder, version),
        (fileSystem, path) -> {
          MessageDigest hash = DigestUtils.getSha256Digest();
          try (BufferedReader in =
              new BufferedReader(
                  new InputStreamReader(
                      new DigestInputStream(fileSystem.open(path), hash), UTF_8))) {
            in.lines().filter(line -> !line.isBlank()).forEach(lines);
          } catch (FileNotFoundException e) {
            return Optional.empty();
          }
          return Optional.of(HexFormat.of().formatHex(hash.digest(), 0, 8));
        });
  }
}
