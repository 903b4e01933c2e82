package dev.backfill.console.server;

/**
 * One request of someone who is signed in.
 *
 * @param params of the address or, for a POST, of the form
 * @param formToken what this user's forms carry
 * @param isPoll an open page asks, and not a person
 */
public record Visit(
    String path, Params params, String user, boolean isOperator, String formToken, boolean isPoll) {
  public String address() {
    return params.on(path);
  }
}
