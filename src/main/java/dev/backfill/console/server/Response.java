package dev.backfill.console.server;

import java.util.Map;

/** What is sent back. */
public record Response(int status, String type, String body, Map<String, String> headers) {
  public static Response html(int status, String page) {
    return new Response(status, "text/html", page, Map.of());
  }

  /** The redirect after a POST, so that a reload repeats nothing. */
  public static Response seeOther(String address) {
    return new Response(303, "text/plain", "", Map.of("Location", address));
  }
}
