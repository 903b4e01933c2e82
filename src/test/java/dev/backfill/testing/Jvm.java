package dev.backfill.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.spark.Background;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A main class in a process of its own, on the tests' class path, with its output in files. */
public final class Jvm implements AutoCloseable {
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();

  private final Process process;
  private final Path out;
  private final Path err;

  /** Starts it, with {@code settings} as system properties, which is how Spark gets them. */
  public Jvm(Path folder, Map<String, String> settings, Class<?> main, List<String> arguments)
      throws IOException {
    this(folder, "2g", settings, main, arguments);
  }

  public Jvm(
      Path folder, String heap, Map<String, String> settings, Class<?> main, List<String> arguments)
      throws IOException {
    out = Files.createTempFile(folder, "stdout", ".txt");
    err = Files.createTempFile(folder, "stderr", ".txt");
    List<String> command =
        new ArrayList<>(
            List.of(
                JAVA,
                "@submit-scripts/lib/jvm.options",
                "-Xmx" + heap,
                "-XX:TieredStopAtLevel=1",
                "-XX:ReservedCodeCacheSize=256m",
                "-XX:+UseSerialGC"));
    settings.forEach((key, value) -> command.add("-D" + key + "=" + value));
    // A killed Spark leaves its scratch files behind.
    command.add("-Djava.io.tmpdir=" + folder);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(arguments);
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(out.toFile()).redirectError(err.toFile());
    builder.environment().keySet().removeIf(name -> name.startsWith("AWS_"));
    builder
        .environment()
        .putAll(Map.of("AWS_EC2_METADATA_DISABLED", "true", "SPARK_LOCAL_IP", "127.0.0.1"));
    process = builder.start();
  }

  public int exitCode() throws InterruptedException {
    assertThat(process.waitFor(10, TimeUnit.MINUTES)).as("the process ended").isTrue();
    return process.exitValue();
  }

  /** Waits for something that the process causes, and fails if it ends first. */
  public void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      assertThat(process.isAlive() || condition.getAsBoolean()).as(this::toString).isTrue();
      Background.pause(Duration.ofMillis(50));
    }
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  public String stdout() {
    return read(out);
  }

  public String stderr() {
    return read(err);
  }

  /** SIGTERM. */
  public void terminate() {
    process.toHandle().destroy();
  }

  /** SIGKILL. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  @Override
  public void close() {
    kill();
  }

  @Override
  public String toString() {
    return "stdout:\n" + stdout() + "stderr:\n" + stderr();
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
