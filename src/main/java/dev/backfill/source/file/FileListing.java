package dev.backfill.source.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.backfill.api.BackfillException;
import dev.backfill.config.SourceSpec;
import dev.backfill.io.FileAccess;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.GlobFilter;
import org.apache.hadoop.fs.GlobPattern;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;

/**
 * The data files of a source. Names count from its top folder down, so {@code a}, {@code a/*} and
 * {@code a/*.csv} pass over the same names and have the same folder columns.
 *
 * @param top the folder that the path names, or the last one before its first wildcard
 */
record FileListing(Path top, List<DataFile> files) {
  private static final Pattern WILDCARD = Pattern.compile("[*?\\[{\\\\]");
  private static final Pattern ASKS_FOR_HIDDEN = Pattern.compile("(\\{|\\{[^}]*,)?[_.].*");
  private static final String DELTA_LOG = "_delta_log";

  /**
   * @param relativePath from what the path matched; stored stamps depend on it
   * @param folders the {@code key=value} folders that are columns, with keys in lower case
   */
  record DataFile(
      Path path, String relativePath, long size, long modified, Map<String, String> folders) {
    DataFile withFolders(Map<String, String> others) {
      return new DataFile(path, relativePath, size, modified, others);
    }
  }

  static FileListing of(FileAccess storage, SourceSpec spec, String location) {
    return storage.at(location, (fileSystem, path) -> list(fileSystem, path, spec));
  }

  /** Whether a streaming job's log lies in the top folder, and is not to be ignored. */
  boolean hasStreamLog(FileAccess storage, SourceSpec spec) {
    return !"ignore".equalsIgnoreCase(spec.options().get("streamLog"))
        && storage.exists(top + "/_spark_metadata");
  }

  /** Changes with any file's path, size or modification time. */
  String hash() {
    MessageDigest hash = DigestUtils.getSha256Digest();
    hash.update(top.toString().getBytes(UTF_8));
    for (DataFile file : files) {
      hash.update(
          ("\0" + file.path() + "\0" + file.size() + "\0" + file.modified()).getBytes(UTF_8));
    }
    return HexFormat.of().formatHex(hash.digest());
  }

  FileListing only(Predicate<DataFile> kept) {
    return new FileListing(top, files.stream().filter(kept).toList());
  }

  /**
   * A path such as {@code raw/store=7} names one part of a layout. Its key is a column only where
   * the source declares it and the files lack it, since it may as well be the date of an export.
   */
  FileListing withKeysOfTop(Predicate<String> isLacking) {
    List<String> names = new ArrayList<>();
    for (Path folder = top; isKeyFolder(folder.getName()); folder = folder.getParent()) {
      names.add(0, folder.getName());
    }
    Map<String, String> added = keysOf(names);
    added.keySet().removeIf(isLacking.negate());
    return withFolders(
        own -> {
          Map<String, String> folders = new LinkedHashMap<>(added);
          folders.putAll(own);
          return folders;
        });
  }

  FileListing withoutFolderColumns() {
    return withFolders(own -> Map.of());
  }

  FileListing withoutPlainSubfolders() {
    return only(file -> !file.relativePath().matches(".+/.+/.+") || !file.folders().isEmpty());
  }

  private FileListing withFolders(UnaryOperator<Map<String, String>> change) {
    return new FileListing(
        top, files.stream().map(file -> file.withFolders(change.apply(file.folders()))).toList());
  }

  static boolean isKeyFolder(String name) {
    return name.indexOf('=') > 0;
  }

  static String keyOf(String folder) {
    return ExternalCatalogUtils.unescapePathName(folder.substring(0, folder.indexOf('=')));
  }

  /** The names on the way from a folder down to a path, the path's own included. */
  private static List<String> namesBelow(Path folder, Path path) {
    List<String> names = List.of(path.toUri().getPath().split("/", -1));
    return names.subList(Math.min(folder.depth() + 1, names.size()), names.size());
  }

  private static FileListing list(FileSystem fileSystem, Path path, SourceSpec spec)
      throws IOException {
    boolean literal = fileSystem.exists(path);
    FileStatus[] matches =
        literal ? new FileStatus[] {fileSystem.getFileStatus(path)} : fileSystem.globStatus(path);
    if (matches == null || matches.length == 0) {
      throw new FileNotFoundException("nothing is at " + path);
    }
    Path spelled = fileSystem.makeQualified(path);
    boolean oneFile = literal && matches[0].isFile();
    Path top = oneFile ? spelled.getParent() : literal ? spelled : beforeWildcards(spelled);
    Path base = baseFolder(fileSystem, top, spec);
    Predicate<String> isAskedFor = oneFile ? name -> true : askedFor(namesBelow(top, spelled));
    GlobFilter wanted =
        new GlobFilter(requireNonNullElse(spec.options().get("pathGlobFilter"), "*"));

    Set<Path> deltaTables = new HashSet<>();
    if (!oneFile && fileSystem.exists(new Path(top, DELTA_LOG))) {
      deltaTables.add(top);
    }
    Map<String, DataFile> files = new TreeMap<>();
    for (FileStatus match : matches) {
      int shownFrom = match.getPath().toUri().getPath().lastIndexOf('/') + 1;
      for (FileStatus file : filesUnder(fileSystem, match)) {
        Path place = file.getPath();
        if (place.getParent().getName().equals(DELTA_LOG)) {
          deltaTables.add(place.getParent().getParent());
        }
        if (namesBelow(top, place).stream()
                .allMatch(name -> !isHidden(name) || isAskedFor.test(name))
            && wanted.accept(place)) {
          files.putIfAbsent(
              place.toString(),
              new DataFile(
                  place,
                  place.toUri().getPath().substring(shownFrom),
                  file.getLen(),
                  file.getModificationTime(),
                  keysOf(namesBelow(base, place.getParent()))));
        }
      }
    }
    for (Path table : deltaTables) {
      if (files.keySet().stream().anyMatch(file -> file.startsWith(table + "/"))) {
        throw BackfillException.refused(
            "Cannot read the source %s as %s.".formatted(spec.name(), spec.format()),
            table + " is a Delta table, whose folder also holds deleted rows.",
            "give that folder as the path, and remove the format or set it to delta.");
      }
    }
    return new FileListing(top, List.copyOf(files.values()));
  }

  private static Path beforeWildcards(Path glob) {
    Path top = glob;
    for (Path part = glob; !part.isRoot(); part = part.getParent()) {
      if (WILDCARD.matcher(part.getName()).find()) {
        top = part.getParent();
      }
    }
    return top;
  }

  /** The folder below which {@code key=value} folders are columns. */
  private static Path baseFolder(FileSystem fileSystem, Path top, SourceSpec spec) {
    String given = spec.options().get("basePath");
    if (given == null) {
      return top;
    }
    Path base = fileSystem.makeQualified(new Path(given));
    if (!(top + "/").startsWith(base.isRoot() ? base.toString() : base + "/")) {
      throw BackfillException.refused(
          "Cannot use sources." + spec.name() + ".options.basePath.",
          top + " does not lie in " + base + ".",
          "give the whole path of a folder above the source.");
    }
    return base;
  }

  /**
   * A part of a glob that itself starts with _ or a dot asks for the hidden names that it matches.
   */
  private static Predicate<String> askedFor(List<String> glob) {
    List<GlobPattern> patterns =
        glob.stream().filter(ASKS_FOR_HIDDEN.asMatchPredicate()).map(GlobPattern::new).toList();
    return name -> patterns.stream().anyMatch(pattern -> pattern.matches(name));
  }

  private static List<FileStatus> filesUnder(FileSystem fileSystem, FileStatus root)
      throws IOException {
    List<FileStatus> files = new ArrayList<>();
    if (root.isFile()) {
      files.add(root);
    } else if ("file".equals(fileSystem.getUri().getScheme())) {
      // The recursive listing would fork a process for each local file's permissions.
      for (FileStatus child : fileSystem.listStatus(root.getPath())) {
        files.addAll(filesUnder(fileSystem, child));
      }
    } else {
      RemoteIterator<LocatedFileStatus> all = fileSystem.listFiles(root.getPath(), true);
      while (all.hasNext()) {
        files.add(all.next());
      }
    }
    return files;
  }

  private static boolean isHidden(String name) {
    return name.startsWith(".")
        || (name.startsWith("_") && !name.contains("="))
        || name.endsWith("._COPYING_")
        || name.endsWith("_$folder$");
  }

  private static Map<String, String> keysOf(List<String> folders) {
    Map<String, String> keys = new LinkedHashMap<>();
    for (String folder : folders) {
      if (isKeyFolder(folder)) {
        String value = folder.substring(folder.indexOf('=') + 1);
        keys.put(
            keyOf(folder).toLowerCase(Locale.ROOT), ExternalCatalogUtils.unescapePathName(value));
      }
    }
    return keys;
  }
}
