package dev.backfill.table.delta;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.backfill.io.FileAccess;
import dev.backfill.io.Json;
import java.io.BufferedReader;
import java.io.FileNotFoundException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A Delta table's commit files, read by the open protocol, with no Spark job. Delta Kernel shows
 * neither a commit's {@code userMetadata} nor its bytes, which stamps are made from.
 */
public final class CommitLog implements DeltaHistory {

  private static final Pattern COMMIT = Pattern.compile("\\d{20}\\.json");
  private static final Pattern CHECKPOINT =
      Pattern.compile("\\d{20}\\.checkpoint\\..*(parquet|json)");

  private final FileAccess storage;
  private final String folder;

  public CommitLog(FileAccess storage, String tablePath) {
    this.storage = storage;
    this.folder = tablePath + "/_delta_log";
  }

  @Override
  public long latestVersion() {
    return latestVersionIn(listing());
  }

  /** The size of each commit and checkpoint, by its name. */
  private NavigableMap<String, Long> listing() {
    NavigableMap<String, Long> sizes = new TreeMap<>();
    LogStores.list(storage, folder)
        .forEach(file -> sizes.put(file.getPath().getName(), file.getLen()));
    sizes.keySet().removeIf(COMMIT.asMatchPredicate().or(CHECKPOINT.asMatchPredicate()).negate());
    return sizes;
  }

  private static long latestVersionIn(NavigableMap<String, Long> listing) {
    return listing.descendingKeySet().stream()
        .filter(COMMIT.asMatchPredicate())
        .mapToLong(CommitLog::versionInName)
        .findFirst()
        .orElse(-1);
  }

  private static long versionInName(String name) {
    return Long.parseLong(name.substring(0, 20));
  }

  /** The version with a hash of its commit's file. */
  @Override
  public String stamp(long version) {
    return read(version, action -> {}).map(hash -> version + ":" + hash).orElse("");
  }

  /** The newest commit's stamp, then a hash of the log's files, which shows damage too. */
  public String state() {
    NavigableMap<String, Long> listing = listing();
    return stamp(latestVersionIn(listing)) + " " + DigestUtils.sha256Hex(listing.toString());
  }

  /** Whether a stamp names the newest commit. */
  public boolean endsAt(String stamp) {
    return !stamp.isEmpty() && stamp.equals(stamp(latestVersion()));
  }

  Optional<JsonNode> checksum(long version) {
    try {
      return Optional.of(
          Json.parse(
              storage.readText(String.format(Locale.ROOT, "%s/%020d.crc", folder, version))));
    } catch (UncheckedIOException e) {
      return Optional.empty();
    }
  }

  /** The version that a stamp names, or -1 for any other text. */
  public static long versionOf(String stamp) {
    return stamp.matches("\\d+:\\w+") ? Long.parseLong(stamp.substring(0, stamp.indexOf(':'))) : -1;
  }

  /** Visits a commit's actions; false when the commit has been cleaned up. */
  boolean forEachAction(long version, Consumer<JsonNode> action) {
    return read(version, line -> action.accept(Json.parse(line))).isPresent();
  }

  @Override
  public String token(long version) {
    StringBuilder token = new StringBuilder();
    forEachAction(
        version, action -> token.append(action.at("/commitInfo/userMetadata").asText("")));
    return token.toString();
  }

  @Override
  public boolean isOfAnotherTable(String stamp) {
    String own = stamp(versionOf(stamp));
    // A commit that has been cleaned up has no stamp, and may have been this one.
    return !own.isEmpty() && !own.equals(stamp);
  }

  /** The table's metadata, if this commit set it. */
  Optional<JsonNode> metadataIn(long version) {
    List<JsonNode> found = new ArrayList<>();
    forEachAction(
        version,
        action -> {
          if (action.has("metaData")) {
            found.add(action.get("metaData"));
          }
        });
    return found.stream().findFirst();
  }

  /** The files of each checkpoint, by its version. */
  Map<Long, List<String>> checkpoints() {
    return listing().keySet().stream()
        .filter(CHECKPOINT.asMatchPredicate())
        .collect(
            Collectors.groupingBy(
                CommitLog::versionInName,
                Collectors.mapping(name -> folder + "/" + name, Collectors.toList())));
  }

  String commitFile(long version) {
    return String.format(Locale.ROOT, "%s/%020d.json", folder, version);
  }

  private Optional<String> read(long version, Consumer<String> lines) {
    return storage.at(
        commitFile(version),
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
