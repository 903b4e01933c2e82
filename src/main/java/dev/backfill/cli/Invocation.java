package dev.backfill.cli;

import dev.backfill.config.Pipeline;
import dev.backfill.config.PipelineLoader;
import dev.backfill.event.Listener;
import dev.backfill.report.Listeners;
import dev.backfill.service.BackfillService;
import dev.backfill.service.Caller;
import dev.backfill.spark.LazySession;
import dev.backfill.time.Dates;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** What a command works with once its pipeline is loaded. */
record Invocation(BackfillService service, Caller caller, FlagFiles files) {
  static Invocation open(
      PipelineFlags flags, boolean touchesStorage, Host host, CommandOutput output) {

    BackfillService service = loader(flags, touchesStorage, host, output).get();
    Listener listener = Listeners.withWebhook(output.progress(), service.pipeline());
    return new Invocation(
        service,
        new Caller(Caller.userIn(host.environment()), listener, host.stopRequested(), flags.asOf),
        new FlagFiles(host.session()));
  }

  /** Reads the pipeline file anew each time that it is asked. */
  static Supplier<BackfillService> loader(
      PipelineFlags flags, boolean touchesStorage, Host host, CommandOutput output) {

    FlagFiles files = new FlagFiles(host.session());
    Function<List<String>, Pipeline> load =
        overrides -> {
          Pipeline pipeline =
              PipelineLoader.load(flags.config, files::read, overrides, host.environment());
          output.hideSecretsOf(pipeline);
          pipeline.in(flags.environment);
          if (flags.asOf != null) {
            Dates.parse(flags.asOf, pipeline.zone(), "--as-of");
          }
          // What lies beside a local file is local too.
          return pipeline.location().startsWith("/") && !files.plainPathsAreLocal()
              ? PipelineLoader.load(
                  "file:" + pipeline.location(), files::read, overrides, host.environment())
              : pipeline;
        };

    Function<Pipeline, LazySession> session =
        pipeline -> {
          if (touchesStorage) {
            host.prepare().accept(pipeline);
          }
          return host.session();
        };
    return () ->
        new BackfillService(
            load.andThen(pipeline -> pipeline.in(flags.environment)),
            flags.overrides,
            session,
            host.clock());
  }
}
