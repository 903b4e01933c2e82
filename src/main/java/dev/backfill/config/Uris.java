package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Paths and URIs as Hadoop spells them: a space is a space, and nothing is percent-encoded. */
public final class Uris {
  private static final Pattern PARTS =
      Pattern.compile("([A-Za-z][A-Za-z0-9+.-]*:(?=/)(?://[^/]*)?)?(.*)", Pattern.DOTALL);

  private Uris() {}

  /** A location that the user typed, which starts at the working folder when it is relative. */
  static String absolute(String location) {
    return resolve(Path.of("").toAbsolutePath() + "/.", location);
  }

  /** A path that is written in a file, which starts at that file's folder when it is relative. */
  static String resolve(String file, String path) {
    boolean absolute = path.startsWith("/") || !root(path).isEmpty();
    return normalise(absolute ? path : file.substring(0, file.lastIndexOf('/') + 1) + path);
  }

  /** Whether the second is the first, or lies inside it. */
  static boolean holds(String outer, String inner) {
    return (canonical(inner) + "/").startsWith(canonical(outer).replaceFirst("/?$", "/"));
  }

  static String canonical(String uri) {
    return uri.replaceFirst("^file:(//)?", "").replaceFirst("^s3[an]:", "s3:");
  }

  private static String root(String uri) {
    Matcher parts = PARTS.matcher(uri);
    return parts.matches() ? requireNonNullElse(parts.group(1), "") : "";
  }

  private static String normalise(String uri) {
    String root = root(uri);
    Deque<String> folders = new ArrayDeque<>();
    for (String name : uri.substring(root.length()).split("/", -1)) {
      if (name.equals("..")) {
        folders.pollLast();
      } else if (!name.isEmpty() && !name.equals(".")) {
        folders.add(name);
      }
    }
    int colon = root.indexOf(':') + 1;
    return root.substring(0, colon).toLowerCase(Locale.ROOT)
        + root.substring(colon)
        + "/"
        + String.join("/", folders);
  }

  /** The S3 buckets among some locations, each once and as a URI. */
  public static Stream<String> buckets(Stream<String> locations) {
    return locations
        .filter(location -> location.matches("(?s)s3a?://.*"))
        .map(location -> location.replaceFirst("(?s)(s3a?://[^/]*).*", "$1"))
        .distinct();
  }
}
