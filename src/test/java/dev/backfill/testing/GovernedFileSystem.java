package dev.backfill.testing;

import java.io.File;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;

/** Local files under {@code governed:}, which open only with the key that the catalog hands out. */
public final class GovernedFileSystem extends org.apache.hadoop.fs.RawLocalFileSystem {
  static final String KEY = "fs.governed.key";

  private static final Queue<String> DENIED = new ConcurrentLinkedQueue<>();

  /** Each path below a folder that was asked for without the key. */
  public static List<String> deniedIn(String folder) {
    return DENIED.stream().filter(path -> path.contains(folder + "/")).toList();
  }

  @Override
  public URI getUri() {
    return URI.create("governed:///");
  }

  @Override
  public String getScheme() {
    return "governed";
  }

  /**
   * Every operation goes through here. The metastore may look at a table's folder, but not into it.
   */
  @Override
  public File pathToFile(Path path) {
    if (getConf().get(KEY) == null && path.toString().matches(".*/governed/[^/]+/.+")) {
      DENIED.add(path.toString());
      throw new UncheckedIOException(
          new AccessDeniedException(path + ": access by path is forbidden"));
    }
    return super.pathToFile(path);
  }

  /** Hadoop would start a process for each of these. */
  @Override
  public void setPermission(Path path, FsPermission permission) {}
}
