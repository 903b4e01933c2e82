package dev.backfill.event;

import java.util.List;
import org.slf4j.LoggerFactory;

/** Follows a backfill. Events come on the thread that runs it. */
public interface Listener {
  Listener SILENT = event -> {};

  void on(Event event);

  /**
   * Tells each in order. One that fails keeps neither the others nor the backfill from going on.
   */
  static Listener all(List<Listener> listeners) {
    return event -> {
      for (Listener listener : listeners) {
        try {
          listener.on(event);
        } catch (Exception | LinkageError e) {
          // The message could quote a secret.
          LoggerFactory.getLogger(Listener.class)
              .warn("A listener failed with {}.", e.getClass().getName());
        }
      }
    };
  }
}
