package dev.backfill.table.delta;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.io.FileAccess;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CreationMarkerTest {
  @TempDir Path folder;

  /** The disk as a role without the right to delete sees it. */
  public static final class NoDeleting extends RawLocalFileSystem {
    @Override
    public boolean delete(org.apache.hadoop.fs.Path path, boolean recursive) throws IOException {
      throw new AccessDeniedException(path.toString());
    }
  }

  private CreationMarker placed(Configuration hadoop) {
    CreationMarker marker = new CreationMarker(new FileAccess(hadoop), folder.toString());
    marker.place();
    assertThat(isValid(marker)).isTrue();
    return marker;
  }

  private static boolean isValid(CreationMarker marker) {
    return marker.storage().list(marker.folder()).stream().anyMatch(CreationMarker::isValid);
  }

  @Test
  void aMarkerThatCannotBeDeletedStopsCounting() {
    Configuration hadoop = new Configuration();
    hadoop.set("fs.file.impl", NoDeleting.class.getName());
    hadoop.setBoolean("fs.file.impl.disable.cache", true);
    CreationMarker marker = placed(hadoop);
    marker.remove();
    assertThat(folder.resolve("_backfill_creating")).exists();
    assertThat(isValid(marker)).isFalse();
  }

  @Test
  void aForgottenMarkerLapsesAfterAWeek() throws IOException {
    CreationMarker marker = placed(new Configuration());
    Files.setLastModifiedTime(
        folder.resolve("_backfill_creating"),
        FileTime.from(Instant.now().minus(Duration.ofDays(8))));
    assertThat(isValid(marker)).isFalse();
  }
}
