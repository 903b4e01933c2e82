package dev.backfill.config;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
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

  /** Between semicolons, a value may hold an ampersand. */
  private static final Pattern AFTER_SEMICOLON =
      Pattern.compile("(?i)(;[\\w.-]{0,40}(?:" + SECRET_NAME + "|sig)=)(\\{[^}]*}|[^;\\s\"']+)");

  private static final Pattern URL_PARAMETER = Pattern.compile("[?&;]([\\w.-]{1,80})=([^&;\\s]+)");

  /** The options and URL parameters that are known to hold no secret. Any other may. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "(?i)sep|delimiter|quote|escape|comment|header|encoding|charset|nullValue|dateFormat|timestampFormat|timeZone|\\w*WhiteSpace|maxCharsPerColumn"
              + "|optionalColumns|totalsRow|shortRows|basePath|pathGlobFilter|streamLog|compression|avroSchema|rowTag"
              + "|url|ur[il]|dbtable|query|driver|customSchema|partitionColumn|lowerBound|upperBound|(jdbc\\.)?user(name)?|database(name)?|(current)?schema|(ssl)?mode|applicationName"
              + "|type|catalog-impl|io-impl|warehouse|s3\\.endpoint|glue\\.endpoint|client\\.region");

  /** Who connects, as a URL's parameter or before its host, once the secrets are masked. */
  private static final Pattern LOGIN_IN_URL =
      Pattern.compile(
          "(?i)(?<=[?&;:,(/])(?:(?:user|user[ _]?name|user ?id|uid)=(?:\\{[^}]*}|[^&;,)]*)|[\\w.-]+=\\*{3})[&;,]?"
              + "|(?<=://)[^/@;?]+@|(?<=jdbc:oracle:\\w{1,8}:)[^@]+(?=@)");

  /** A shorter secret is masked only as a whole word, so that it does not garble other words. */
  private static final int DISTINCTIVE_LENGTH = 8;

  private Secrets() {}

  /** The text without passwords inside URLs: all that can be done before a pipeline is loaded. */
  public static String maskUrls(String text) {
    return maskLoginsInUrls(AFTER_SEMICOLON.matcher(text).replaceAll("$1" + MASK));
  }

  /** A {@code --set} flag with no value that is, or may hold, a secret. */
  public static String maskFlag(String flag) {
    String[] sides = flag.split("=", 2);
    String key = sides[0].strip().replace("\"", "").replaceFirst("(?i)^backfill\\.", "");
    if (sides.length < 2 || sides[1].strip().equals("null")) {
      return flag;
    }
    String value = sides[1].strip();
    Matcher option =
        Pattern.compile("(?i)(?:sources\\.[^.]+\\.options|catalogs\\.[^.]+)\\.(.+)").matcher(key);
    boolean isSecret =
        isSecretKey(key)
            || (option.matches()
                && (mayBeSecret(option.group(1), value) || !unknownIn(value).isEmpty()))
            // A block's keys are not looked into.
            || (value.startsWith("{")
                && (key.matches("(?i)catalogs\\b.*|.*\\.options")
                    || value.matches("(?is).*(options|" + SECRET_NAME + ")\\W*[=:{.].*")));
    return isSecret ? sides[0] + "=" + MASK : flag;
  }

  private static boolean mayBeSecret(String option, String value) {
    return isLogin(option, value)
        || !(HARMLESS.matcher(option).matches() || value.matches("(?i)true|false|\\d{1,7}"));
  }

  /** The values of a URL's parameters that may be secret. */
  private static List<String> unknownIn(String url) {
    return url.matches("(?s)(jdbc:|\\w+://).*")
        ? URL_PARAMETER
            .matcher(url)
            .results()
            .filter(found -> mayBeSecret(found.group(1), found.group(2)))
            .map(found -> found.group(2))
            .toList()
        : List.of();
  }

  /** The masking for fingerprints: narrower than {@link #maskUrls}, and it must never change. */
  public static String maskLoginsInUrls(String text) {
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

  /** Whether an option is named like a password or a key, and so has no bearing on the rows. */
  public static boolean isLogin(String option, String value) {
    return SECRET_OPTION.matcher(option).find() && !value.matches("(?i)true|false");
  }

  /**
   * Whether an option's name ends in a word for a password or a key, as {@code sslpassword} does.
   */
  public static boolean namesCredential(String option) {
    return option.matches("(?i).*(" + SECRET_NAME + ")") && !option.matches(".*\\p{Alpha}pass");
  }

  /** A URL without its user and its secrets, so that only what it points at is left. */
  public static String withoutLogin(String url) {
    return LOGIN_IN_URL.matcher(maskLoginsInUrls(url)).replaceAll("").replaceFirst("[?&;:,]+$", "");
  }

  static String redact(String text, Pipeline pipeline) {
    List<String> secrets = logins(pipeline);
    pipeline
        .vars()
        .forEach(
            (name, value) -> {
              if (isSecretKey("vars." + name) && value instanceof String secret) {
                secrets.add(secret);
              }
            });
    // A short value of an unknown option is too likely to be a word of the message.
    optionsOf(pipeline)
        .flatMap(
            option ->
                Stream.of(
                        Stream.of(option.getValue())
                            .filter(value -> mayBeSecret(option.getKey(), value)),
                        unknownIn(option.getValue()).stream(),
                        AFTER_SEMICOLON
                            .matcher(option.getValue())
                            .results()
                            .map(found -> found.group(2)))
                    .flatMap(values -> values))
        .filter(value -> value.length() >= DISTINCTIVE_LENGTH)
        .forEach(secrets::add);
    return maskUrls(without(secrets, text));
  }

  /** The masking for fingerprints: narrower than {@link #redact}, and it must never change. */
  public static String maskLogins(String text, Pipeline pipeline) {
    return maskLoginsInUrls(without(logins(pipeline), text));
  }

  private static Stream<Map.Entry<String, String>> optionsOf(Pipeline pipeline) {
    return Stream.concat(
            pipeline.sources().values().stream().map(SourceSpec::options),
            pipeline.catalogs().values().stream())
        .flatMap(options -> options.entrySet().stream());
  }

  private static String without(List<String> secrets, String text) {
    String masked = text;
    for (String secret :
        secrets.stream()
            .filter(one -> !one.isBlank())
            .sorted(Comparator.comparing(String::length).reversed())
            .toList()) {
      masked =
          secret.length() >= DISTINCTIVE_LENGTH
              ? masked.replace(secret, MASK)
              : masked.replaceAll(
                  "(?<!\\p{Alnum})" + Pattern.quote(secret) + "(?!\\p{Alnum})", MASK);
    }
    return masked;
  }

  private static List<String> logins(Pipeline pipeline) {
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
    for (Map.Entry<String, String> option : optionsOf(pipeline).toList()) {
      if (isLogin(option.getKey(), option.getValue())) {
        secrets.add(option.getValue());
      }
      IN_URL.forEach(
          form ->
              form.matcher(option.getValue())
                  .results()
                  .forEach(found -> secrets.add(found.group(2))));
    }
    return secrets;
  }
}
