package dev.backfill.testing;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.cli.Cli;
import dev.backfill.cli.Host;
import dev.backfill.spark.LazySession;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Clock;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** Runs commands in this process, as a user would in a terminal. */
public final class Shell {
  private static final Pattern WORD = Pattern.compile("'([^']*)'|\"([^\"]*)\"|(\\S+)");

  /** What a command left behind. */
  public record Ending(int exitCode, String out, String err) {
    public JsonNode json() throws IOException {
      return new ObjectMapper()
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .readTree(out);
    }
  }

  private final Supplier<SparkSession> spark;
  private final Map<String, String> environment;

  public Shell(Supplier<SparkSession> spark, Map<String, String> environment) {
    this.spark = spark;
    this.environment = environment;
  }

  public static Shell withoutSpark() {
    return new Shell(
        () -> {
          throw new AssertionError("Spark was started");
        },
        Map.of());
  }

  public static String[] words(String line) {
    return WORD.matcher(line)
        .results()
        .map(
            word ->
                Stream.of(word.group(1), word.group(2), word.group(3))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow())
        .toArray(String[]::new);
  }

  public Ending run(String line) {
    return run(words(line));
  }

  public Ending run(String[] args) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int exitCode =
        Cli.execute(
            args,
            new Host(
                LazySession.onDemand(spark, Optional::empty),
                pipeline -> {},
                environment,
                Clock.systemUTC(),
                new PrintWriter(out),
                new PrintWriter(err),
                false,
                () -> false));
    return new Ending(exitCode, out.toString(), err.toString());
  }
}
