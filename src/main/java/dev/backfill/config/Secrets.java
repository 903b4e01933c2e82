package dev.backfill.config;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds a pipeline's secrets, and takes them out of text. */
public final class Secrets {
  private static final String MASK = "***";
  private static final String SECRET_NAME =
      "pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|signature|authorization|jaas\\.config|(?:private|access|api|account|(?:en|de)cryption|secret|sse)[._-]?key";
  private static final Pattern SECRET_OPTION = Pattern.compile("(?i)" + SECRET_NAME);

  /** The ways in which a URL carries a secret, which is each pattern's second group. */
  private static final List<Pattern> IN_URL =
      List.of(
          Pattern.compile(
              "(?i)([?&;:,(][\\w.-]{0,40}(?:" + SECRET_NAME + "|sig)=)(\\{[^}]*}|[^&;\\s\"']+)"),
          Pattern.compile("(://[^/:@\\s;?]+:)([^\\s/?;]+)(?=@)"),
          Pattern.compile("(?i)(jdbc:oracle:\\w+:[^/@\\s]+/)([^@\\s]+)(?=@)"));

  /** Who connects, as a URL's parameter or before its host, once the secrets are masked. */
  private static final Pattern LOGIN_IN_URL =
      Pattern.compile(
          "(?i)(?<=[?&;:,(/])(?:(?:user|user[ _]?name|user ?id|uid)=(?:\\{[^}]*}|[^&;,)]*)|[\\w.-]+=\\*{3})[&;,]?"
              + "|(?<=://)[^/@;?]+@|(?<=jdbc:oracle:\\w{1,8}:)[^@]+(?=@)");

  /** A shorter secret is masked only as a whole word, so that it does not riddle the message. */
  private static final int DISTINCTIVE_LENGTH = 8;

  private Secrets() {}

  /** The text without passwords inside URLs: all that can be done before a pipeline is loaded. */
  public static String maskUrls(String text) {
    String masked = text;
    for (Pattern form : IN_URL) {
      masked = form.matcher(masked).replaceAll("$1" + MASK);
    }
    return masked;
  }

  /** Whether a key ends in a word for a secret, as {@code vars.api_key} does. */
  public static boolean isSecretKey(String key) {
    return key.matches("(?i).*[._-](" + SECRET_NAME + ")");
  }

  /** Whether an option of this name holds a secret. */
  public static boolean isSecret(String option, String value) {
    return SECRET_OPTION.matcher(option).find() && !value.matches("(?i)true|false");
  }

  /** A URL without its user and its secrets, so that only what it points at is left. */
  public static String withoutLogin(String url) {
    return LOGIN_IN_URL.matcher(maskUrls(url)).replaceAll("").replaceFirst("[?&;:,]+$", "");
  }

  static String redact(String text, Pipeline pipeline) {
    String masked = text;
    for (String secret : longestFirst(pipeline)) {
      masked =
          secret.length() >= DISTINCTIVE_LENGTH
              ? masked.replace(secret, MASK)
              : masked.replaceAll(
                  "(?<!\\p{Alnum})" + Pattern.quote(secret) + "(?!\\p{Alnum})", MASK);
    }
    return maskUrls(masked);
  }

  private static List<String> longestFirst(Pipeline pipeline) {
    List<String> secrets = new ArrayList<>();
    Optional.ofNullable(pipeline.console().proxySecret()).ifPresent(secrets::add);
    String webhook = pipeline.webhook();
    if (webhook != null) {
      secrets.add(webhook);
      String pathAndQuery = webhook.replaceFirst("^\\w+://[^/]*", "");
      if (pathAndQuery.length() >= DISTINCTIVE_LENGTH) {
        secrets.add(pathAndQuery);
      }
    }
    for (Map<String, String> options :
        Stream.concat(
                pipeline.sources().values().stream().map(SourceSpec::options),
                pipeline.catalogs().values().stream())
            .toList()) {
      options.forEach(
          (name, value) -> {
            if (isSecret(name, value)) {
              secrets.add(value);
            }
            IN_URL.forEach(
                form ->
                    form.matcher(value).results().forEach(found -> secrets.add(found.group(2))));
          });
    }
    return secrets.stream()
        .filter(secret -> !secret.isBlank())
        .sorted(Comparator.comparing(String::length).reversed())
        .toList();
  }
}
