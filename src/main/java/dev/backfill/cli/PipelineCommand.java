package dev.backfill.cli;

import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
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
  final Reply answer(Host host, Supplier<SparkSession> spark, CommandOutput out) {
    return execute(Invocation.open(pipeline, touchesStorage(), host, spark, out));
  }

  @Override
  final String inFull(String next) {
    return next + " " + pipeline.asTyped(next);
  }
}
