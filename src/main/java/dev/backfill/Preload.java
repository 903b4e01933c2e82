package dev.backfill;

import dev.backfill.service.QuickAnswers;
import dev.backfill.spark.Background;
import dev.backfill.spark.Engine;
import dev.backfill.spark.Standby;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Most of a command that needs no Spark is the loading of classes. So logging, Hadoop and Jackson
 * load on threads of their own, while the flags and the pipeline file are read.
 */
final class Preload {
  private final CompletableFuture<Optional<Standby>> standby;

  Preload(boolean verbose) {
    standby =
        CompletableFuture.supplyAsync(
            () -> {
              LocalLog.configure(verbose);
              return Sessions.standby(System.getProperties()).filter(Preload::isUsable);
            },
            Preload::start);
    start(QuickAnswers::preload);
  }

  /** Neither Spark nor Hadoop is touched before the log is set up. */
  Engine engine() {
    return Engine.onDemand(
        () -> {
          await();
          return Sessions.open();
        },
        this::await);
  }

  Optional<Standby> await() {
    return Background.await(standby);
  }

  /** Where Hadoop's settings cannot be read, Spark's start is left to say so. */
  private static boolean isUsable(Standby standby) {
    try {
      return !standby.defaultFileSystem().isEmpty();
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
