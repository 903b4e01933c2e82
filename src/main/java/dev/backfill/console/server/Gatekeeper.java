package dev.backfill.console.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.Headers;
import dev.backfill.config.ConsoleSpec;
import java.security.MessageDigest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/** Decides who a request is from, and refuses all that is from nobody or from another site. */
public final class Gatekeeper {
  public static final String SECRET_HEADER = "X-Backfill-Proxy-Secret";

  private final ConsoleSpec spec;
  private final String owner;
  private final String cookie;
  private final Set<String> hosts = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final String token = randomText();
  private final String formKey = randomText();

  /** {@code owner} is who signs in by the token. */
  public Gatekeeper(ConsoleSpec spec, String owner, String host, int port) {
    this.spec = spec;
    this.owner = owner;
    // Browsers share a host's cookies among its ports.
    this.cookie = "backfill-" + port;
    hosts.addAll(List.of("localhost", "127.0.0.1", "[::1]", host));
    spec.hosts().forEach(name -> hosts.add(withoutPort(name)));
  }

  /** The token for the printed address. Behind a sign-in proxy there is none. */
  public Params signIn() {
    return spec.userHeader() == null ? Params.NONE.with("token", token) : Params.NONE;
  }

  /** Refuses an unknown host name, which another site could have pointed at this machine. */
  public void requireOwnHost(Headers headers) {
    if (!hosts.contains(withoutPort(only(headers, "Host")))) {
      throw new Rejection(
          403,
          "Unknown host",
          "The console does not answer to this name. If it should, list the name in console.hosts.");
    }
  }

  /** Exchanges the token in an address for a cookie, and takes it out of the address. */
  public Optional<Response> admit(String path, Params params) {
    return spec.userHeader() == null && isSame(params.get("token"), token)
        ? Optional.of(
            new Response(
                303,
                "text/plain",
                "",
                Map.of(
                    "Location",
                    params.without("token").on(path.matches("(/[\\w.-]+)+") ? path : "/"),
                    "Set-Cookie",
                    cookie + "=" + token + "; Path=/; HttpOnly; SameSite=Lax")))
        : Optional.empty();
  }

  public Visit identify(Headers headers, String path, Params params) {
    String userHeader = spec.userHeader();
    if (userHeader == null) {
      if (headers.getOrDefault("Cookie", List.of()).stream()
          .flatMap(line -> Stream.of(line.split(";", -1)))
          .noneMatch(given -> isSame(given.strip(), cookie + "=" + token))) {
        throw new Rejection(
            401,
            "Sign in first",
            "Open the address that the console printed when it started. It holds a token, which changes with each start.");
      }
      return new Visit(
          path, params, owner, true, formToken(owner), headers.containsKey("HX-Request"));
    }
    // The JDK takes each byte of a header for a character.
    String user = new String(only(headers, userHeader).getBytes(ISO_8859_1), UTF_8);
    if (!isSame(only(headers, SECRET_HEADER), requireNonNull(spec.proxySecret()))
        || user.isEmpty()) {
      throw new Rejection(
          401, "Sign in first", "This console is reached through your team's sign-in proxy.");
    }
    return new Visit(
        path,
        params,
        user,
        spec.operators().stream().anyMatch(user::equalsIgnoreCase),
        formToken(user),
        headers.containsKey("HX-Request"));
  }

  /** {@code isPermitted} is whether the user may do what the form asks. */
  public void requireOwnForm(Headers headers, Visit visit, boolean isPermitted) {
    String origin = only(headers, "Origin").replaceFirst("^https?://", "");
    boolean isOwnOrigin =
        !headers.containsKey("Origin")
            || origin.equalsIgnoreCase(only(headers, "Host"))
            || spec.hosts().stream().anyMatch(origin::equalsIgnoreCase);
    if (!isOwnOrigin || !Set.of("", "same-origin").contains(only(headers, "Sec-Fetch-Site"))) {
      throw new Rejection(
          403, "Not from this console", "Another site sent this form. Nothing was done.");
    }
    if (!isPermitted) {
      throw new Rejection(
          403,
          "You may only look",
          "Only the users in console.operators may do this. Nothing was done.");
    }
    if (!isSame(visit.params().get("form-token"), visit.formToken())) {
      throw new Rejection(
          403,
          "This form has expired",
          "It is from before the console was restarted, or from another user. Go back and reload the page. Nothing was done.");
    }
  }

  private String formToken(String user) {
    return new HmacUtils(HmacAlgorithms.HMAC_SHA_256, formKey).hmacHex(user);
  }

  /**
   * A header's value, or "" unless it is there exactly once: a proxy may add its own beside a
   * forged one.
   */
  private static String only(Headers headers, String name) {
    List<String> values = headers.getOrDefault(name, List.of());
    return values.size() == 1 ? values.get(0).strip() : "";
  }

  private static String withoutPort(String host) {
    return host.replaceFirst(":\\d+$", "");
  }

  private static boolean isSame(String given, String secret) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), secret.getBytes(UTF_8));
  }

  public static String randomText() {
    return UUID.randomUUID().toString().replace("-", "");
  }
}
