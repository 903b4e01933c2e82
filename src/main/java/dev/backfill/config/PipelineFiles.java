package dev.backfill.config;

import static java.util.Objects.requireNonNull;

import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigIncludeContext;
import com.typesafe.config.ConfigIncluder;
import com.typesafe.config.ConfigIncluderClasspath;
import com.typesafe.config.ConfigIncluderFile;
import com.typesafe.config.ConfigIncluderURL;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigSyntax;
import dev.backfill.api.BackfillException;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pipeline file, and the files and folders that it names. */
final class PipelineFiles {
  /** HOCON is parsed and resolved by recursion, which a thread's stack must hold. */
  static final int MOST_LEVELS = 100;

  private final String location;
  private final UnaryOperator<String> readText;
  private final @Nullable String home;
  private final Map<String, String> parsed = new HashMap<>();

  PipelineFiles(String location, UnaryOperator<String> readText, @Nullable String home) {
    this.readText = readText;
    this.home = home;
    this.location = Uris.absolute(withHome(location));
  }

  String location() {
    return location;
  }

  String resolve(String path) {
    return Uris.resolve(location, withHome(path));
  }

  String read(String uri) {
    String text = readText.apply(uri);
    if (text.indexOf('\0') >= 0 || text.indexOf('\uFFFD') >= 0) {
      throw new UncheckedIOException(
          new IOException("it is not UTF-8 text, and must be saved as such"));
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  static String explain(UncheckedIOException error) {
    IOException cause = requireNonNull(error.getCause());
    return cause instanceof NoSuchFileException || cause instanceof FileNotFoundException
        ? "there is no such file"
        : String.valueOf(cause.getMessage());
  }

  /** The pipeline file with its includes, and with substitutions not yet made. */
  ConfigObject parse() {
    return parse(List.of(location));
  }

  BackfillException tooDeep() {
    return BackfillException.refused(
        "Cannot use the pipeline file " + location + ".",
        "it is nested too deeply: blocks, lists, dotted keys, includes and substitutions may go %d levels deep."
            .formatted(MOST_LEVELS),
        "flatten it, and any --set. If a program wrote it, look for a loop there.");
  }

  /** Whether any file that was parsed contains the text. */
  boolean mention(String text) {
    return parsed.values().stream().anyMatch(file -> file.contains(text));
  }

  /** A block's keys, in order also where several share a line, of which HOCON keeps no trace. */
  List<String> inWrittenOrder(Section block) {
    ToIntFunction<String> column =
        key -> {
          ConfigOrigin origin = block.value(key).origin();
          String line =
              parsed
                  .getOrDefault(fileOf(origin), "")
                  .lines()
                  .skip(Math.max(0, origin.lineNumber() - 1))
                  .findFirst()
                  .orElse("");
          Matcher found =
              Pattern.compile("(?<![\\w-])" + Pattern.quote(key) + "\"?\\s*[=:]").matcher(line);
          return found.find(Math.max(0, line.indexOf(block.name()))) ? found.start() : 0;
        };
    return block.keys().stream()
        .sorted(
            Comparator.<String>comparingInt(
                    key ->
                        block.isOverridden(key)
                            ? Integer.MAX_VALUE
                            : block.value(key).origin().lineNumber())
                .thenComparingInt(column))
        .toList();
  }

  private static String fileOf(ConfigOrigin origin) {
    return origin.description().replaceFirst(": \\d+(-\\d+)?$", "");
  }

  /** SQL that stands in a parsed file, with the line on which it starts. */
  Logic inline(String sql, ConfigOrigin origin) {
    String file = fileOf(origin);
    String text = parsed.get(file);
    if (text == null) {
      return new Logic(
          sql,
          file.startsWith(Overrides.ORIGIN) ? file : location,
          Math.max(1, origin.lineNumber()),
          null);
    }
    // The parser gives a string in triple quotes the line on which it ends.
    int breaks =
        text.contains(sql) ? (int) sql.chars().filter(letter -> letter == '\n').count() : 0;
    return new Logic(sql, file, Math.max(1, origin.lineNumber() - breaks), null);
  }

  private String withHome(String path) {
    return home != null && path.startsWith("~/") ? home + path.substring(1) : path;
  }

  /** Parses the last of a chain of files, each included by the one before it. */
  private ConfigObject parse(List<String> chain) {
    String file = chain.get(chain.size() - 1);
    String text;
    try {
      text = read(file);
    } catch (UncheckedIOException e) {
      // HOCON would pass over a missing include, and with it the settings that keep a run away from
      // production.
      throw BackfillException.refused(
          "Cannot read the "
              + (chain.size() == 1 ? "pipeline" : "included")
              + " file "
              + file
              + ".",
          explain(e) + ".",
          chain.size() == 1
              ? "give the path or URI of a pipeline file, such as conf/revenue.conf."
              : "correct the include in " + chain.get(chain.size() - 2) + ".",
          e);
    }
    parsed.put(file, text);
    return ConfigFactory.parseString(
            text,
            ConfigParseOptions.defaults()
                .setSyntax(ConfigSyntax.CONF)
                .setOriginDescription(file)
                .setIncluder(new Includer(chain)))
        .root();
  }

  /** Every form of {@code include} names a file, relative to the one that includes it. */
  private final class Includer
      implements ConfigIncluder, ConfigIncluderFile, ConfigIncluderURL, ConfigIncluderClasspath {
    private final List<String> chain;

    Includer(List<String> chain) {
      this.chain = chain;
    }

    @Override
    public ConfigIncluder withFallback(ConfigIncluder fallback) {
      return this;
    }

    @Override
    public ConfigObject include(ConfigIncludeContext context, String name) {
      String from = chain.get(chain.size() - 1);
      String file = Uris.resolve(from, withHome(name.matches(".*\\.\\w+") ? name : name + ".conf"));
      if (chain.contains(file)) {
        throw BackfillException.refused(
            "Cannot include " + file + ".",
            "it includes itself, by way of " + from + ".",
            "remove one of the includes.");
      }
      if (chain.size() > MOST_LEVELS) {
        throw tooDeep();
      }
      return parse(Stream.concat(chain.stream(), Stream.of(file)).toList());
    }

    @Override
    public ConfigObject includeFile(ConfigIncludeContext context, File file) {
      return include(context, file.getPath());
    }

    @Override
    public ConfigObject includeURL(ConfigIncludeContext context, URL url) {
      return include(context, url.toString());
    }

    @Override
    public ConfigObject includeResources(ConfigIncludeContext context, String resource) {
      throw BackfillException.refused(
          "Cannot include classpath(\"" + resource + "\").",
          "only files can be included.",
          "write include \"" + resource + "\", relative to the pipeline file.");
    }
  }
}
