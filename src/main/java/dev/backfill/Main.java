package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import dev.backfill.launch.Platform;
import dev.backfill.launch.Preload;
import dev.backfill.launch.S3Access;
import dev.backfill.launch.Sessions;
import dev.backfill.launch.StopSignals;
import dev.backfill.spark.LazySession;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.time.Clock;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.apache.commons.io.output.TeeWriter;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;

/** The entry point for spark-submit, EMR, Databricks and {@code local.sh}. */
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    boolean verbose =
        Stream.of(args).anyMatch(arg -> arg.equalsIgnoreCase("--verbose") || arg.equals("-v"));
    launch(verbose, host -> Cli.execute(args, host));
  }

  /**
   * For a platform that calls this from a program of its own, as Glue does. It throws, and never
   * exits.
   */
  public static void hosted(String[] args) {
    Sessions.open();
    main(args);
  }

  /** Runs a command, and passes on its exit code in the way that the platform allows. */
  static void launch(boolean verbose, ToIntFunction<Host> command) {
    Platform platform =
        Platform.detect(System.getenv(), System.getProperties(), Sessions.existing().isPresent());
    // Such a platform shows the exception where people look first, and the driver's output only on
    // request.
    StringWriter said = new StringWriter();
    Writer copy = platform == Platform.OWN_PROCESS ? Writer.nullWriter() : said;
    PrintWriter out = writer(System.out, copy);
    PrintWriter err = writer(System.err, copy);
    StopSignals signals = new StopSignals(err);
    Preload preload = platform == Platform.OWN_PROCESS ? new Preload(verbose) : null;
    if (platform == Platform.OWN_PROCESS) {
      signals.install();
      // Delta prints to stdout now and then, which would break --json.
      System.setOut(System.err);
    }
    if (platform == Platform.YARN_CLUSTER) {
      // YARN counts a job that ends without a SparkContext as failed.
      Sessions.open();
    }

    LazySession session =
        preload == null ? LazySession.onDemand(Sessions::open, Optional::empty) : preload.session();
    Host host =
        new Host(
            session,
            pipeline -> S3Access.check(session, pipeline),
            System.getenv(),
            Clock.systemUTC(),
            out,
            err,
            isOnTerminal(),
            signals::received);
    int code = signals.exitCode(command.applyAsInt(host));
    out.flush();
    err.flush();

    if (preload != null) {
      // Log4j complains if the JVM ends while it starts.
      preload.await();
      Sessions.existing().ifPresent(SparkSession::stop);
      System.exit(code);
    }
    if (code != 0) {
      throw new IllegalStateException(
          "backfill ended with exit code "
              + code
              + ". The end of its output:\n"
              + StringUtils.right(said.toString(), 2000));
    }
  }

  @SuppressWarnings(
      "SystemConsoleNull") // It holds on Java 17 and 21, which are all that Spark runs on.
  private static boolean isOnTerminal() {
    return System.console() != null;
  }

  private static PrintWriter writer(OutputStream stream, Writer copy) {
    return new PrintWriter(new TeeWriter(new OutputStreamWriter(stream, UTF_8), copy), true);
  }
}
