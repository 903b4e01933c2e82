package dev.backfill.launch;

import static java.util.Objects.requireNonNull;

import java.net.URISyntaxException;
import java.net.URL;
import java.util.stream.Stream;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.Configurator;

/**
 * Keeps Spark's log off the screen in a local run. A cluster's log, or the user's own setup, is
 * left alone.
 */
public final class LocalLog {
  private LocalLog() {}

  public static void configure(boolean verbose) {
    boolean configured =
        Stream.of("log4j2.configurationFile", "log4j.configurationFile")
            .anyMatch(key -> System.getProperty(key) != null);
    if (configured || !Sessions.isLocal(System.getProperty("spark.master", "local"))) {
      return;
    }
    System.setProperty("backfill.log.level", verbose ? "info" : "off");
    URL file = requireNonNull(LocalLog.class.getResource("local-log4j2.properties"));
    // Spares Log4j its search for a file, unless spark-submit has started it already.
    System.setProperty("log4j2.configurationFile", file.toString());
    try {
      if (!file.toURI()
          .equals(
              LoggerContext.getContext(false)
                  .getConfiguration()
                  .getConfigurationSource()
                  .getURI())) {
        Configurator.reconfigure(file.toURI());
      }
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }
}
