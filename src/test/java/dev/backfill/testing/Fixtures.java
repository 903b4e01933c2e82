package dev.backfill.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;

/** Folders that are built once, and copied for each test that wants one. */
public final class Fixtures {
  private static final Map<String, CompletableFuture<Path>> BUILT = new ConcurrentHashMap<>();

  private Fixtures() {}

  /** Fills {@code target} with what {@code build} makes; equal keys must make equal folders. */
  public static void copy(String key, Path target, Consumer<Path> build) {
    CompletableFuture<Path> mine = new CompletableFuture<>();
    CompletableFuture<Path> built = BUILT.putIfAbsent(key, mine);
    if (built == null) {
      built =
          mine.completeAsync(
              () -> {
                Path folder =
                    Path.of("target", "fixtures", UUID.randomUUID().toString()).toAbsolutePath();
                build.accept(folder);
                return folder;
              },
              Runnable::run);
    }
    try {
      FileUtils.copyDirectory(built.join().toFile(), target.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
