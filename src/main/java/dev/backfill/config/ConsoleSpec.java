package dev.backfill.config;

import dev.backfill.api.BackfillException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The {@code console} block.
 *
 * @param userHeader in which a sign-in proxy names the user; absent to sign in by a token
 * @param hosts the names under which browsers reach the console, besides loopback's
 */
public record ConsoleSpec(
    @Nullable String userHeader,
    @Nullable String proxySecret,
    List<String> operators,
    List<String> hosts) {

  private static final int SHORTEST_SECRET = 16;

  static ConsoleSpec in(Section root) {
    Section block = root.section("console").allowing(KnownKeys.CONSOLE);
    return new ConsoleSpec(
        block
            .parsed(
                "user-header",
                name ->
                    Optional.of(name).filter(Pattern.compile("[A-Za-z0-9-]+").asMatchPredicate()),
                "a header's name, such as X-Forwarded-User")
            .orElse(null),
        block.text("proxy-secret").orElse(null),
        block.list("operators", "users"),
        block.list("hosts", "host names"));
  }

  /**
   * Refuses an unsafe sign-in setup. It is checked when the console starts and not when the file is
   * read, because the nightly run shares the file and need not be given the secret.
   */
  public void requireSafeSignIn() {
    String fault =
        userHeader == null
            ? (proxySecret != null || !operators.isEmpty()
                ? "proxy-secret and operators need user-header, by which the proxy names the user."
                : null)
            : proxySecret == null
                ? "with user-header but no proxy-secret, anyone could claim any name."
                : proxySecret.length() < SHORTEST_SECRET
                    ? "proxy-secret is shorter than 16 characters, and could be guessed."
                    : null;
    if (fault != null) {
      throw BackfillException.refused(
          "Cannot start the console.",
          fault,
          "correct the console block; docs/guides/console.md describes it.");
    }
  }

  @Override
  public String toString() {
    return "console";
  }
}
