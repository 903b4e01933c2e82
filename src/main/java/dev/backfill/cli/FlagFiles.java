package dev.backfill.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.api.BackfillException;
import dev.backfill.io.FileAccess;
import dev.backfill.spark.LazySession;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * The files that flags name. A plain path is on the driver's own disk and needs no Spark; a URI
 * goes through the session's Hadoop configuration.
 */
final class FlagFiles {
  private static final Pattern REMOTE = Pattern.compile("(?i)(?!file:)[a-z][a-z0-9+.-]*:/.*");

  private final LazySession session;

  FlagFiles(LazySession session) {
    this.session = session;
  }

  String read(String location) {
    if (REMOTE.matcher(location).matches()) {
      return storage().readText(location);
    }
    try {
      return new String(Files.readAllBytes(local(location)), UTF_8);
    } catch (IOException e) {
      throw plain(e);
    }
  }

  /** The flag is named in the refusal. */
  void write(String location, String text, String flag) {
    try (Writer out = writer(location, flag)) {
      out.write(text);
    } catch (IOException e) {
      throw unwritable(location, flag, plain(e));
    }
  }

  Writer writer(String location, String flag) {
    try {
      return REMOTE.matcher(location).matches()
          ? storage().writer(location)
          : localWriter(local(location));
    } catch (UncheckedIOException e) {
      throw unwritable(location, flag, e);
    }
  }

  private static BackfillException unwritable(
      String location, String flag, UncheckedIOException error) {
    return BackfillException.refused(
        "Cannot write " + location + ".",
        error.getMessage() + ".",
        "give " + flag + " a file that you may write.",
        error);
  }

  /** Whether Spark takes a path without a scheme for one on this machine, and not on HDFS. */
  boolean plainPathsAreLocal() {
    return session.defaultFileSystem().startsWith("file:");
  }

  private static Writer localWriter(Path file) {
    try {
      Path folder = file.getParent();
      if (folder != null && !Files.exists(folder)) {
        Files.createDirectories(folder);
      }
      return Files.newBufferedWriter(file);
    } catch (IOException e) {
      throw plain(e);
    }
  }

  private static Path local(String location) {
    return Path.of(location.replaceFirst("(?i)^file:(//)?", "")).toAbsolutePath();
  }

  /** The JDK's message is often only the path. */
  private static UncheckedIOException plain(IOException error) {
    String why =
        error instanceof NoSuchFileException
            ? "there is no such file"
            : error instanceof AccessDeniedException
                ? "permission is denied"
                : error instanceof FileSystemException failure && failure.getReason() != null
                    ? failure.getReason()
                    : error.getMessage();
    return new UncheckedIOException(why, new IOException(why, error));
  }

  private FileAccess storage() {
    return new FileAccess(session::fileSystemOf);
  }
}
