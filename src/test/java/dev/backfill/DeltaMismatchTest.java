package dev.backfill;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.io.Errors;
import io.delta.tables.DeltaTable;
import org.apache.spark.package$;
import org.junit.jupiter.api.Test;

class DeltaMismatchTest {
  private static Throwable inDelta(Throwable error) {
    error.setStackTrace(
        new StackTraceElement[] {
          new StackTraceElement("io.delta.sql.parser.DeltaSqlParser", "<init>", null, 1)
        });
    return new IllegalStateException(error);
  }

  @Test
  void aDeltaThatDoesNotLinkWithSparkIsNamedWithBothVersions() {
    String method = "org.apache.spark.sql.catalyst.parser.ParserInterface.$init$";
    assertThat(Errors.describe(inDelta(new NoSuchMethodError(method))))
        .contains(
            "Delta " + DeltaTable.class.getPackage().getImplementationVersion(),
            "Spark " + package$.MODULE$.SPARK_VERSION(),
            method);
  }

  @Test
  void anotherMissingLibraryIsNotBlamedOnDelta() {
    assertThat(Errors.describe(inDelta(new NoClassDefFoundError("software/amazon/awssdk/Client"))))
        .isEqualTo("software/amazon/awssdk/Client");
  }
}
