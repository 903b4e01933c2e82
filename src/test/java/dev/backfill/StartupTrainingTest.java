package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The training that local.sh runs before its first command. */
@Tag("long")
class StartupTrainingTest {
  @Test
  void itWritesToItsScratchFolderAloneWhateverTheUserHasSet(@TempDir Path folder) throws Exception {
    Path install = folder.resolve("install");
    Path theirs = Files.createDirectory(folder.resolve("theirs"));
    Path scratch = Files.createDirectory(folder.resolve("the scratch"));
    for (String part : new String[] {"submit-scripts", "conf"}) {
      FileUtils.copyDirectory(new File(part), install.resolve(part).toFile());
    }
    FileUtils.copyFile(
        new File("sample-data/orders.csv"), install.resolve("sample-data/orders.csv").toFile());
    Path sample = install.resolve("conf/revenue.conf");
    Files.writeString(
        sample, Files.readString(sample).replace("${warehouse}", "\"" + theirs + "\""));

    ProcessBuilder builder =
        new ProcessBuilder(
                "bash",
                "-c",
                "source submit-scripts/lib/embedded.sh; spark=$1; tuning=(\"@$root/submit-scripts/lib/jvm.options\" -XX:TieredStopAtLevel=1); run_training \"$2\"",
                "bash",
                Stream.of(System.getProperty("java.class.path").split(":"))
                    .map(entry -> new File(entry).getAbsolutePath())
                    .collect(joining(":")),
                scratch.toString())
            .directory(install.toFile())
            .redirectErrorStream(true);
    builder
        .environment()
        .putAll(
            Map.of(
                "BACKFILL_WAREHOUSE", theirs.toString(),
                "SPARK_LOCAL_DIRS", theirs.toString(),
                "JAVA_TOOL_OPTIONS",
                    "-Dspark.eventLog.enabled=true -Dspark.eventLog.dir=" + theirs));
    Process training = builder.start();
    String output = new String(training.getInputStream().readAllBytes(), UTF_8);

    assertThat(training.waitFor()).as(output).isZero();
    assertThat(output).contains("39.50 -> 19.75");
    assertThat(scratch.resolve("daily/_delta_log")).isNotEmptyDirectory();
    assertThat(theirs).isEmptyDirectory();
    assertThat(install.toFile().list())
        .containsExactlyInAnyOrder("submit-scripts", "conf", "sample-data");
  }
}
