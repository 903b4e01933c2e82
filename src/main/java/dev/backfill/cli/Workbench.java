package dev.backfill.cli;

import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.report.Listeners;
import dev.backfill.run.Engine;
import dev.backfill.run.Listener;
import dev.backfill.run.Surroundings;
import dev.backfill.time.Dates;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** What a command works with, once its pipeline is loaded and Spark is up. */
record Workbench(Engine engine, Pipeline pipeline, FlagFiles locations) {
  static Workbench open(
      PipelineFlags flags, Host host, Supplier<SparkSession> spark, CommandOutput output) {
    FlagFiles locations = new FlagFiles(spark);
    Function<String, Pipeline> load =
        location ->
            PipelineLoader.load(location, locations::read, flags.overrides, host.environment());
    Pipeline pipeline = load.apply(flags.config);
    output.hideSecretsOf(pipeline);
    if (flags.asOf != null) {
      Dates.parse(flags.asOf, pipeline.zone(), "--as-of");
    }
    if (pipeline.location().startsWith("/") && !locations.plainPathsAreLocal()) {
      // What lies beside a local file is local too.
      pipeline = load.apply("file:" + pipeline.location());
    }
    host.prepare().apply(pipeline).forEach(output::log);
    Surroundings surroundings =
        new Surroundings(
            host.clock(),
            flags.asOf,
            user(host.environment()),
            listener(pipeline, output),
            host.stopRequested());
    return new Workbench(new Engine(spark.get(), pipeline, surroundings), pipeline, locations);
  }

  private static Listener listener(Pipeline pipeline, CommandOutput output) {
    Listener progress = output.progress();
    String webhook = pipeline.webhook();
    return webhook == null
        ? progress
        : Listeners.all(
            List.of(progress, Listeners.webhook(webhook, pipeline::redact, progress::note)));
  }

  /** On a cluster the process belongs to a service account, so the person can be named instead. */
  private static String user(Map<String, String> environment) {
    return Stream.of("BACKFILL_USER", "SPARK_USER")
        .map(name -> environment.getOrDefault(name, ""))
        .filter(name -> !name.isBlank())
        .findFirst()
        .orElse(System.getProperty("user.name", "unknown"));
  }
}
