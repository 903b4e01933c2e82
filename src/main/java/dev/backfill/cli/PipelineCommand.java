package dev.backfill.cli;

import picocli.CommandLine.Mixin;

/** A command that works on a pipeline. */
abstract class PipelineCommand extends BaseCommand {
  @Mixin PipelineFlags pipeline = new PipelineFlags();

  /** If not, the pipeline's buckets need not be within reach. */
  boolean touchesStorage() {
    return true;
  }

  abstract Reply execute(Invocation call);

  @Override
  final Reply answer(Host host, CommandOutput out) {
    return execute(Invocation.open(pipeline, touchesStorage(), host, out));
  }

  @Override
  final String inFull(String next) {
    return next + " " + pipeline.asTyped(next);
  }
}
