package dev.backfill;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.backfill.testing.S3Gateway.Call;
import java.io.File;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.commons.io.FilenameUtils;

/** The shipped policy, as far as its actions and resource patterns go. */
final class IamPolicy {
  private static final String BUCKET = "arn:aws:s3:::my-bucket";
  private static final Pattern DELETED_KEY = Pattern.compile("<Key>(.*?)</Key>");

  private final JsonNode statements;

  /** An action on a key, or with an empty key, on the bucket. */
  record Need(String action, String key) {}

  IamPolicy() throws IOException {
    statements =
        new ObjectMapper().readTree(new File("submit-scripts/iam-policy.json")).get("Statement");
  }

  static Stream<Need> needs(Call call) {
    String key =
        URLDecoder.decode(
            call.target().replaceFirst("\\?.*", "").replaceFirst("^/[^/]*/?", ""), UTF_8);
    if (call.target().contains("?delete")) {
      return DELETED_KEY
          .matcher(call.body())
          .results()
          .map(match -> new Need("s3:DeleteObject", match.group(1)));
    }
    return Stream.of(
        new Need(
            switch (call.method()) {
              case "GET", "HEAD" -> key.isEmpty() ? "s3:ListBucket" : "s3:GetObject";
              case "DELETE" ->
                  call.target().contains("uploadId=")
                      ? "s3:AbortMultipartUpload"
                      : "s3:DeleteObject";
              default -> "s3:PutObject";
            },
            key));
  }

  boolean allows(Need need) {
    String resource = need.key().isEmpty() ? BUCKET : BUCKET + "/" + need.key();
    return elements(statements)
        .anyMatch(
            statement ->
                statement.get("Effect").asText().equals("Allow")
                    && matches(statement.get("Action"), need.action())
                    && matches(statement.get("Resource"), resource));
  }

  private static boolean matches(JsonNode patterns, String value) {
    return elements(patterns)
        .anyMatch(pattern -> FilenameUtils.wildcardMatch(value, pattern.asText()));
  }

  private static Stream<JsonNode> elements(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }
}
