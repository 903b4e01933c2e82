package dev.backfill.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Files at any Hadoop URI. I/O errors surface as {@link UncheckedIOException}. */
public final class FileAccess {
  private final FileSystems fileSystems;
  private final @Nullable Configuration hadoop;

  public FileAccess(Configuration hadoop) {
    this.fileSystems = path -> path.getFileSystem(hadoop);
    this.hadoop = hadoop;
  }

  public FileAccess(FileSystems fileSystems) {
    this.fileSystems = fileSystems;
    this.hadoop = null;
  }

  /** Absent before Spark has started. */
  public Optional<Configuration> hadoop() {
    return Optional.ofNullable(hadoop);
  }

  /** Finds the file system that holds a path. */
  public interface FileSystems {
    FileSystem of(Path path) throws IOException;
  }

  /** Work on the file system that holds a path. */
  public interface Io<T> {
    T apply(FileSystem fileSystem, Path path) throws IOException;
  }

  public <T> T at(String uri, Io<T> io) {
    try {
      Path path = new Path(uri);
      return io.apply(fileSystems.of(path), path);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  public String readText(String uri) {
    return at(
        uri,
        (fileSystem, path) -> {
          try (InputStream in = fileSystem.open(path)) {
            return new String(in.readAllBytes(), UTF_8);
          }
        });
  }

  /** The content of a gzip file; empty if that is absent, damaged or unreadable. */
  public Optional<byte[]> readGzip(String uri) {
    try {
      return at(
          uri,
          (fileSystem, path) -> {
            try (InputStream raw = fileSystem.open(path);
                InputStream in = new GZIPInputStream(raw, 1 << 16)) {
              return Optional.of(in.readAllBytes());
            }
          });
    } catch (UncheckedIOException e) {
      return Optional.empty();
    }
  }

  public void writeGzip(String uri, byte[] content) {
    at(
        uri,
        (fileSystem, path) -> {
          try (OutputStream out = new GZIPOutputStream(fileSystem.create(path, true), 1 << 16)) {
            out.write(content);
          }
          return path;
        });
  }

  public void writeText(String uri, String text) {
    at(
        uri,
        (fileSystem, path) -> {
          try (OutputStream out = fileSystem.create(path, true)) {
            out.write(text.getBytes(UTF_8));
          }
          return path;
        });
  }

  public Writer writer(String uri) {
    return at(
        uri,
        (fileSystem, path) ->
            new BufferedWriter(new OutputStreamWriter(fileSystem.create(path, true), UTF_8)));
  }

  /** Creates a file that a crash leaves whole or absent. */
  public void createWhole(String uri, String text) {
    writeText(uri + ".part", text);
    at(
        uri,
        (fileSystem, path) -> {
          if (!fileSystem.rename(path.suffix(".part"), path)) {
            throw new IOException("Cannot create " + path);
          }
          return path;
        });
  }

  public boolean exists(String uri) {
    return at(uri, FileSystem::exists);
  }

  /** A folder's direct children by name; none if it does not exist. */
  public List<FileStatus> list(String uri) {
    return at(
        uri,
        (fileSystem, path) -> {
          try {
            return Arrays.stream(fileSystem.listStatus(path))
                .sorted(Comparator.comparing(file -> file.getPath().getName()))
                .toList();
          } catch (FileNotFoundException e) {
            return List.of();
          }
        });
  }

  public void delete(String uri) {
    at(uri, (fileSystem, path) -> fileSystem.delete(path, true));
  }

  /** The path as Spark's readers need it, which take every path for a glob. */
  public static String literal(String uri) {
    return uri.replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
  }
}
