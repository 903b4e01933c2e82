package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.io.Errors;
import dev.backfill.spark.Background;
import dev.backfill.table.delta.LogStores;
import io.delta.storage.S3SingleDriverLogStore;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStreamBuilder;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.slf4j.LoggerFactory;

/**
 * A Delta log store for S3 that lets several drivers write one table: S3 creates a commit file only
 * if it is absent, so one writer wins each version and Delta retries the others.
 *
 * <p>It protects a table only if every writer uses it. Other jobs need {@code backfill.jar} and
 * {@code spark.delta.logStore.s3a.impl=dev.backfill.ConditionalLogStore}. Where the file system has
 * no conditional create (S3A before Hadoop 3.4.2, EMRFS), it logs a warning and writes as Delta's
 * default does.
 */
public final class ConditionalLogStore extends S3SingleDriverLogStore {

  private static final int ATTEMPTS = 5;

  public ConditionalLogStore(Configuration hadoop) {
    super(hadoop);
  }

  @Override
  public void write(Path path, Iterator<String> actions, Boolean overwrite, Configuration hadoop)
      throws IOException {
    FileSystem fileSystem = path.getFileSystem(hadoop);
    if (overwrite) {
      super.write(path, actions, true, hadoop);
    } else if (LogStores.createsConditionally(fileSystem, path)) {
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      actions.forEachRemaining(action -> content.writeBytes((action + "\n").getBytes(UTF_8)));
      createOnce(fileSystem, path, content.toByteArray());
    } else {
      LoggerFactory.getLogger(ConditionalLogStore.class)
          .warn("Cannot create {} conditionally; a second writer could lose this commit.", path);
      super.write(path, actions, false, hadoop);
    }
  }

  /** One request, where Delta's default spends two more on asking whether the folder exists. */
  @Override
  public Iterator<FileStatus> listFrom(Path path, Configuration hadoop) throws IOException {
    if (initHadoopConf().getBoolean("delta.enableFastS3AListFrom", false)) {
      return super.listFrom(path, hadoop);
    }
    return Arrays.stream(path.getFileSystem(hadoop).listStatus(path.getParent()))
        .filter(file -> file.getPath().getName().compareTo(path.getName()) >= 0)
        .sorted(Comparator.comparing(file -> file.getPath().getName()))
        .iterator();
  }

  private static void createOnce(FileSystem fileSystem, Path path, byte[] content)
      throws IOException {
    // Some S3-compatible servers ignore the condition. Looking first spares their earlier commits.
    if (hasLanded(fileSystem, path, content)) {
      return;
    }
    for (int attempt = 1; ; attempt++) {
      FSDataOutputStreamBuilder<?, ?> file = fileSystem.createFile(path);
      try (OutputStream out = file.must(LogStores.IF_ABSENT, true).build()) {
        out.write(content);
        return;
      } catch (IOException e) {
        // After a lost reply the client sends the file again, and loses to its own first copy.
        if (hasLanded(fileSystem, path, content)) {
          return;
        }
        // 409: another writer's request was in flight, and has not landed either.
        if (attempt == ATTEMPTS || !Errors.mentions(e, "Status Code: 409")) {
          throw e;
        }
        Background.pause(Duration.ofMillis(100L * attempt));
      }
    }
  }

  /**
   * A commit holds a random transaction id, so the same bytes are the same commit.
   *
   * @throws FileAlreadyExistsException if another is there; Delta retries on no other exception
   */
  private static boolean hasLanded(FileSystem fileSystem, Path path, byte[] content)
      throws IOException {
    try (InputStream in = fileSystem.open(path)) {
      if (!Arrays.equals(in.readAllBytes(), content)) {
        throw new FileAlreadyExistsException(path.toString());
      }
      return true;
    } catch (FileNotFoundException e) {
      return false;
    }
  }
}
