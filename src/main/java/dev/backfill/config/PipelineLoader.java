package dev.backfill.config;

import com.typesafe.config.Config;
import com.typesafe.config.ConfigException;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigResolveOptions;
import com.typesafe.config.ConfigValue;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns a pipeline file into a validated {@link Pipeline}, or into one refusal that lists all its
 * faults.
 */
public final class PipelineLoader {
  /**
   * What a parser's message quotes from the file, which may be a secret. A single character is
   * kept.
   */
  private static final Pattern QUOTED =
      Pattern.compile(
          "('.')|'.*?'(?=[ ,.:)]|$)|(?:Quoted|Unquoted|Config\\w+|SimpleConfig\\w+)\\(.*",
          Pattern.DOTALL);

  private PipelineLoader() {}

  /**
   * Loads the file at a path or URI.
   *
   * @param readText reads any URI, and throws {@link UncheckedIOException}
   * @param overrides each {@code key=value}, with keys below {@code backfill}
   * @param environment what {@code ${NAME}} may refer to
   */
  public static Pipeline load(
      String location,
      UnaryOperator<String> readText,
      List<String> overrides,
      Map<String, String> environment) {
    PipelineFiles files = new PipelineFiles(location, readText, environment.get("HOME"));
    Problems problems = new Problems(files.location());
    Config variables = Overrides.ofEnvironment(environment);
    Config written;
    ConfigObject resolved;
    try {
      written = files.parse().toConfig();
      resolved =
          Overrides.apply(overrides, written, variables, problems)
              .withFallback(variables)
              .resolve(ConfigResolveOptions.noSystem())
              .root();
    } catch (ConfigException e) {
      ConfigOrigin origin = e.origin();
      problems.add(origin == null ? variables.origin() : origin, explain(e));
      throw problems.refusal();
    } catch (StackOverflowError e) {
      throw files.tooDeep();
    }
    if (isDeeperThan(PipelineFiles.MOST_LEVELS, resolved)) {
      throw files.tooDeep();
    }
    if (!(resolved.get("backfill") instanceof ConfigObject block)) {
      problems.add(
          written.origin(), "there is no block backfill { ... }, which must hold every key.");
      throw problems.refusal();
    }
    Section root = new Section("", block.origin(), block, problems, files);
    Pipeline pipeline = new PipelineReader(root).read();
    if (problems.isEmpty()) {
      checkOverriddenVarsAreUsed(root.section("vars"), pipeline);
    }
    if (!problems.isEmpty()) {
      throw problems.refusal();
    }
    return pipeline;
  }

  private static boolean isDeeperThan(int levels, ConfigValue value) {
    Collection<ConfigValue> inner =
        value instanceof ConfigObject block
            ? block.values()
            : value instanceof ConfigList list ? list : List.of();
    return inner.stream().anyMatch(part -> levels == 0 || isDeeperThan(levels - 1, part));
  }

  /**
   * Refuses to override a var that no query uses. A mistyped {@code --set vars.vta=0.21} would
   * otherwise rebuild history with the old rate.
   */
  private static void checkOverriddenVarsAreUsed(Section vars, Pipeline pipeline) {
    List<Logic> logics =
        Stream.concat(
                pipeline.views().values().stream(),
                pipeline.stored().stream()
                    .flatMap(
                        table ->
                            Stream.concat(
                                Stream.of(table.logic()), table.checks().sql().values().stream())))
            .toList();
    for (String name : vars.keys()) {
      Pattern use = Pattern.compile("(?i):\\s*`?" + name + "\\b");
      if (vars.isOverridden(name)
          && !vars.files().mention("vars." + name + "}")
          && logics.stream()
              .noneMatch(logic -> logic.sql() == null || use.matcher(logic.sql()).find())) {
        vars.problem(name, "would change nothing, because no query uses :" + name);
      }
    }
  }

  private static String explain(ConfigException error) {
    ConfigOrigin origin = error.origin();
    String message =
        String.valueOf(error.getMessage())
            .replace(origin == null ? "" : origin.description() + ": ", "");
    if (error instanceof ConfigException.UnresolvedSubstitution) {
      return message
          + ". Set that key or environment variable, or write ${?NAME} to make it optional.";
    }
    String complaint =
        QUOTED
            .matcher(message.replaceFirst("(?s)\\s*\\((if you|Reserved|JSON|backslash).*", ""))
            .replaceAll(found -> found.group(1) == null ? "..." : "$1");
    return "this is not valid HOCON: "
        + complaint
        + ". Check the braces, and put text with any of : $ @ * ? & + # \\ in double quotes.";
  }
}
