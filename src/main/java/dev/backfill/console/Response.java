package dev.backfill.console;

import java.util.Map;

/** What is sent back. */
record Response(int status, String type, String body, Map<String, String> headers) {
  static Response html(int status, String page) {
    return new Response(status, "text/html", page, Map.of());
  }

  /** After a POST, so that a reload repeats nothing. */
  static Response seeOther(String address) {
    return new Response(303, "text/plain", "", Map.of("Location", address));
  }
}
