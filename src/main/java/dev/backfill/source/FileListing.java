package dev.backfill.source;

import static java.util.Objects.requireNonNullElse;

import dev.backfill.io.FileAccess;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.GlobFilter;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.jspecify.annotations.Nullable;

/**
 * The data files under a path, a folder or a glob. Like Spark, it passes over names that start with
 * _ or a dot.
 */
final class FileListing {
  private FileListing() {}

  /**
   * @param folders the {@code key=value} folders on its way, with keys in lower case
   */
  record DataFile(
      Path path, String relativePath, long size, long modified, Map<String, String> folders) {}

  static List<DataFile> of(FileAccess storage, String location, @Nullable String nameGlob) {
    return storage.at(
        location,
        (fileSystem, path) -> {
          FileStatus[] roots =
              fileSystem.exists(path)
                  ? new FileStatus[] {fileSystem.getFileStatus(path)}
                  : fileSystem.globStatus(path);
          if (roots == null || roots.length == 0) {
            throw new FileNotFoundException("nothing is at " + location);
          }
          GlobFilter wanted = new GlobFilter(requireNonNullElse(nameGlob, "*"));
          List<DataFile> files = new ArrayList<>();
          for (FileStatus root : roots) {
            int rootLength = root.getPath().toUri().getPath().length();
            int shownFrom = root.getPath().toUri().getPath().lastIndexOf('/') + 1;
            for (FileStatus file : filesUnder(fileSystem, root)) {
              String full = file.getPath().toUri().getPath();
              if (Arrays.stream(full.substring(rootLength).split("/", -1))
                      .noneMatch(FileListing::isHidden)
                  && wanted.accept(file.getPath())) {
                files.add(
                    new DataFile(
                        file.getPath(),
                        full.substring(shownFrom),
                        file.getLen(),
                        file.getModificationTime(),
                        folders(full)));
              }
            }
          }
          files.sort(Comparator.comparing(file -> file.path().toString()));
          return files;
        });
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

  private static Map<String, String> folders(String path) {
    Map<String, String> folders = new HashMap<>();
    for (String folder : path.substring(0, path.lastIndexOf('/') + 1).split("/", -1)) {
      int equals = folder.indexOf('=');
      if (equals > 0) {
        folders.put(
            folder.substring(0, equals).toLowerCase(Locale.ROOT),
            org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils.unescapePathName(
                folder.substring(equals + 1)));
      }
    }
    return folders;
  }
}
