package dev.backfill.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.backfill.api.BackfillException;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/** The JSON of stored records. A record component's name is part of the state format. */
public final class StateJson {
  /** The version of everything under the state folder. */
  public static final int FORMAT_VERSION = 3;

  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .addModule(StoredForms.module())
          .disable(
              SerializationFeature.WRITE_DATES_AS_TIMESTAMPS,
              SerializationFeature.WRITE_DURATIONS_AS_TIMESTAMPS)
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .disable(MapperFeature.AUTO_DETECT_IS_GETTERS)
          .defaultPropertyInclusion(
              JsonInclude.Value.construct(
                  JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL))
          .build();

  private StateJson() {}

  /** Builds the readers of some types ahead of their use. */
  public static void prepare(Class<?>... types) {
    Stream.concat(Stream.of(types), Stream.of(StoredForms.StoredRequest.class))
        .forEach(MAPPER::readerFor);
  }

  public static String write(Object value) {
    try {
      return MAPPER.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> T read(String json, Class<T> type) {
    try {
      return MAPPER.readValue(json, type);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void requireKnownFormat(int version, String where) {
    if (version > FORMAT_VERSION) {
      throw BackfillException.refused(
          "Cannot read " + where + ".",
          "a newer backfill wrote it in format %d, and this one knows format %d."
              .formatted(version, FORMAT_VERSION),
          "upgrade backfill.");
    }
  }

  public static <T> T read(JsonNode json, Class<T> type) {
    return MAPPER.convertValue(json, type);
  }

  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }
}
