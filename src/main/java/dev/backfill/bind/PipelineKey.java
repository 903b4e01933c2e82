package dev.backfill.bind;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.backfill.config.Pipeline;
import dev.backfill.config.Secrets;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * A hash of all that binding depends on, except for sources and tables themselves: the pipeline,
 * this build, Spark, Delta and their SQL settings. Secrets are no part of it, unless a query uses
 * them.
 */
public final class PipelineKey {
  private static final Pattern BEARS_ON_BINDING =
      Pattern.compile("spark\\.(sql|databricks|delta)\\..*");

  private static @Nullable List<String> firstSeen;

  private PipelineKey() {}

  public static String of(Pipeline pipeline, Map<String, String> settings) throws IOException {
    Map<String, String> relevant = new TreeMap<>(settings);
    relevant.keySet().removeIf(BEARS_ON_BINDING.asMatchPredicate().negate());
    // It follows the number of cores, and changes no answer.
    relevant.remove("spark.sql.shuffle.partitions");
    String logic = describe(List.of(pipeline.views(), pipeline.snapshots(), pipeline.tables()));
    String words = logic.toLowerCase(Locale.ROOT);
    Map<String, Object> vars = new TreeMap<>(pipeline.vars());
    vars.replaceAll((name, value) -> words.contains(name.toLowerCase(Locale.ROOT)) ? value : "");
    List<Object> sources = new ArrayList<>();
    pipeline
        .sources()
        .values()
        .forEach(
            source ->
                sources.add(source.withOptions(LogicFingerprint.withoutLogins(source.options()))));
    return DigestUtils.sha256Hex(
        describe(
            List.of(
                buildAsFirstSeen(),
                libraries(),
                withoutSecrets(relevant),
                pipeline.zone(),
                vars,
                sources,
                logic)));
  }

  private static Map<String, String> withoutSecrets(Map<String, String> options) {
    Map<String, String> masked = new TreeMap<>(options);
    masked.replaceAll(
        (key, value) -> Secrets.isLogin(key, value) ? "" : Secrets.maskLoginsInUrls(value));
    return masked;
  }

  /**
   * Walks records by reflection, so that a key which the pipeline file gains cannot be forgotten.
   */
  private static String describe(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> describe(entry.getKey()) + describe(entry.getValue()))
          .sorted()
          .collect(joining("", "{", "}"));
    }
    if (value instanceof Collection<?> items) {
      Stream<String> each = items.stream().map(PipelineKey::describe);
      return (items instanceof Set ? each.sorted() : each).collect(joining("", "[", "]"));
    }
    if (value instanceof Record) {
      return Stream.of(value.getClass().getRecordComponents())
          .map(part -> describe(valueOf(part, value)))
          .collect(joining("", "(", ")"));
    }
    String text = value == null ? "" : value.getClass().getName() + " " + value;
    return text.length() + ":" + text;
  }

  private static @Nullable Object valueOf(RecordComponent part, Object owner) {
    try {
      return part.getAccessor().invoke(owner);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** The jar may be replaced during a long run, whose binding is still the old code's. */
  private static synchronized List<String> buildAsFirstSeen() throws IOException {
    if (firstSeen == null) {
      firstSeen = build();
    }
    return firstSeen;
  }

  /** The checksums of the jar's entries or, in a folder of classes, their sizes and times. */
  private static List<String> build() throws IOException {
    File code =
        FileUtils.toFile(PipelineKey.class.getProtectionDomain().getCodeSource().getLocation());
    if (code.isDirectory()) {
      try (Stream<Path> files = Files.walk(code.toPath())) {
        return files
            .map(Path::toFile)
            .map(file -> file + " " + file.length() + " " + file.lastModified())
            .sorted()
            .toList();
      }
    }
    try (ZipFile jar = new ZipFile(code)) {
      return jar.stream().map(entry -> entry.getName() + " " + entry.getCrc()).toList();
    }
  }

  /** Asking Spark or Delta for its version would load much of it. */
  private static List<String> libraries() throws IOException {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    String delta = requireNonNull(loader.getResource("io/delta/tables/DeltaTable.class")).getPath();
    return List.of(
        Runtime.version().toString(),
        IOUtils.toString(
            requireNonNull(loader.getResource("spark-version-info.properties")), UTF_8),
        delta.replaceFirst(".*/([^/]*)!.*", "$1"));
  }
}
