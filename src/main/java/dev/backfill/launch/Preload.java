package dev.backfill.launch;

import dev.backfill.service.QuickAnswers;
import dev.backfill.spark.Background;
import dev.backfill.spark.EarlySettings;
import dev.backfill.spark.LazySession;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Most of a command that needs no Spark is the loading of classes. So logging, Hadoop and Jackson
 * load on threads of their own, while the flags and the pipeline file are read.
 */
public final class Preload {
  private final CompletableFuture<Optional<EarlySettings>> earlySettings;

  public Preload(boolean verbose) {
    earlySettings =
        CompletableFuture.supplyAsync(
            () -> {
              LocalLog.configure(verbose);
              return Sessions.earlySettings(System.getProperties()).filter(Preload::isUsable);
            },
            Preload::start);
    start(QuickAnswers::preload);
  }

  /** Neither Spark nor Hadoop is touched before the log is set up. */
  public LazySession session() {
    return LazySession.onDemand(
        () -> {
          await();
          return Sessions.open();
        },
        this::await);
  }

  public Optional<EarlySettings> await() {
    return Background.await(earlySettings);
  }

  /** Where Hadoop's settings cannot be read, Spark's start is left to say so. */
  private static boolean isUsable(EarlySettings earlySettings) {
    try {
      return !earlySettings.defaultFileSystem().isEmpty();
    } catch (RuntimeException e) {
      return false;
    }
  }

  private static void start(Runnable work) {
    Thread thread = new Thread(work, "backfill-preload");
    thread.setDaemon(true);
    thread.start();
  }
}
