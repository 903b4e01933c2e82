package dev.backfill.io;

import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.util.Arrays;
import java.util.Optional;
import java.util.jar.Attributes;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.package$;
import scala.util.Properties;

/**
 * Explains the failure of a Delta that was built for another Spark, which otherwise shows only the
 * name of a missing class or method.
 */
final class DeltaMismatch {
  private static final String EXTENSION = "io/delta/sql/DeltaSparkSessionExtension.class";
  private static final Pattern DELTA_CLASS =
      Pattern.compile("(io|org.apache.spark.sql)[./]delta[./]");
  private static final Pattern SPARK_CLASS =
      Pattern.compile("(org.apache.spark|io.delta|scala)[./]");
  private static final Pattern SCALA_SUFFIX = Pattern.compile("_(2\\.1\\d)-");

  private DeltaMismatch() {}

  /** Names both versions, if the error is of that kind. */
  static Optional<String> behind(Throwable error) {
    return ExceptionUtils.getThrowableList(error).stream()
        .filter(DeltaMismatch::isLinkageOfDelta)
        .findFirst()
        .map(
            cause ->
                "%s does not fit Spark %s with Scala %s; use the Delta release that was built for this Spark (%s)"
                    .formatted(
                        delta(),
                        package$.MODULE$.SPARK_VERSION(),
                        Properties.versionNumberString(),
                        cause));
  }

  private static boolean isLinkageOfDelta(Throwable cause) {
    String missing = String.valueOf(cause.getMessage());
    // What S3A lacks also surfaces beneath Delta's frames.
    if (!(cause instanceof LinkageError) || !SPARK_CLASS.matcher(missing).find()) {
      return false;
    }
    return isForAnotherScala()
        || DELTA_CLASS.matcher(missing).find()
        || Arrays.stream(cause.getStackTrace())
            .anyMatch(frame -> DELTA_CLASS.matcher(frame.getClassName()).lookingAt());
  }

  /** Such a Delta fails while it is loaded, before any of its code is on the stack. */
  private static boolean isForAnotherScala() {
    Matcher scalaOfJar = SCALA_SUFFIX.matcher(delta());
    return scalaOfJar.find() && !Properties.versionNumberString().startsWith(scalaOfJar.group(1));
  }

  /** From the jar's manifest and name, since loading Delta's classes may be what failed. */
  private static String delta() {
    URL place = Thread.currentThread().getContextClassLoader().getResource(EXTENSION);
    try {
      if (place != null
          && place.openConnection() instanceof JarURLConnection jar
          && jar.getMainAttributes() != null) {
        return "Delta %s (%s)"
            .formatted(
                jar.getMainAttributes().getValue(Attributes.Name.IMPLEMENTATION_VERSION),
                FilenameUtils.getName(jar.getJarFileURL().getPath()));
      }
    } catch (IOException e) {
      return "The Delta at " + place;
    }
    return "The Delta on the class path";
  }
}
