package dev.backfill.benchmark;

import dev.backfill.Main;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/**
 * A folder in which timed processes run, and whose tables can be saved and put back between them.
 */
final class Bench {
  private final List<String> tables;

  private final Path folder;
  private final String heap;
  private final List<String> options = new ArrayList<>();

  Bench(Path folder, String heap) {
    this(folder, heap, List.of("orders/_delta_log", "revenue", "state"));
  }

  /** {@code tables} are the folders that are saved and put back. */
  Bench(Path folder, String heap, List<String> tables) {
    this.tables = tables;
    this.folder = folder.toAbsolutePath();
    this.heap = heap;
  }

  /** Gives both sides the settings of Comet, which must be on the class path. */
  void addComet() throws IOException {

    Files.readAllLines(Path.of("submit-scripts/lib/comet.conf")).stream()
        .filter(line -> line.startsWith("spark."))
        .forEach(line -> options.add("-D" + line));
  }

  boolean has(String snapshot) {
    return Files.exists(folder.resolve("saved/" + snapshot));
  }

  void save(String snapshot) throws IOException {
    for (String table : tables) {
      copy(table, "saved/" + snapshot + "/" + table);
    }
  }

  void restore(String snapshot) throws IOException {
    for (String table : tables) {
      copy("saved/" + snapshot + "/" + table, table);
    }
    FileUtils.deleteDirectory(folder.resolve("loop-progress").toFile());
  }

  /** Keeps the table for the comparison, and returns its name. */
  String keep(String name) throws IOException {
    copy("revenue", "written/" + name);
    return "written/" + name;
  }

  double backfill(String sql) throws IOException, InterruptedException {
    return backfillOf(Workload.pipeline(sql));
  }

  double backfillOf(String pipelineText) throws IOException, InterruptedException {
    use(pipelineText);
    return year();
  }

  void use(String pipelineText) throws IOException {
    Files.writeString(folder.resolve("pipeline.conf"), pipelineText);
  }

  /** Runs the year with the last pipeline. */
  double year() throws IOException, InterruptedException {
    return command(
        "run", "--start", Workload.FIRST_DAY.toString(), "--end", Workload.LAST_DAY.toString());
  }

  /** A command on the last pipeline. */
  double command(String... words) throws IOException, InterruptedException {
    return time(
        Main.class,
        Stream.concat(
                Stream.of(words),
                Stream.of("--config", folder.resolve("pipeline.conf").toString(), "--json"))
            .toList());
  }

  /** The scheduled run of the last pipeline, on the morning after the year. */
  double scheduled() throws IOException, InterruptedException {
    return command("run", "--as-of", Workload.LAST_DAY.plusDays(1).toString());
  }

  double job(String name, String... arguments) throws IOException, InterruptedException {
    return time(
        Jobs.class,
        Stream.concat(Stream.of(name, folder.toString()), Stream.of(arguments)).toList());
  }

  String lastOutput() throws IOException {
    return Files.readString(folder.resolve("stdout"));
  }

  /** In seconds. Both sides get these flags, which are spark-submit's but for the heap. */
  double time(Class<?> main, List<String> arguments) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@submit-scripts/lib/jvm.options",
                "-Xmx" + heap));
    command.addAll(options);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(arguments);
    Files.createDirectories(folder);
    long began = System.nanoTime();
    int exitCode =
        new ProcessBuilder(command)
            .redirectOutput(folder.resolve("stdout").toFile())
            .redirectError(folder.resolve("stderr").toFile())
            .start()
            .waitFor();
    if (exitCode != 0) {
      throw new IllegalStateException(
          arguments + " failed:\n" + Files.readString(folder.resolve("stderr")));
    }
    return (System.nanoTime() - began) / 1e9;
  }

  private void copy(String from, String to) throws IOException {
    FileUtils.deleteDirectory(folder.resolve(to).toFile());
    if (Files.exists(folder.resolve(from))) {
      FileUtils.copyDirectory(folder.resolve(from).toFile(), folder.resolve(to).toFile());
    }
  }
}
