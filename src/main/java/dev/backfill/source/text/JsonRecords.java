package dev.backfill.source.text;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.Reader;
import java.util.Arrays;
import java.util.Objects;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/** The objects in a JSON file or a split: one after another, or in a top-level array. */
final class JsonRecords implements Records {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
              DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .enable(
              JsonReadFeature.ALLOW_JAVA_COMMENTS,
              JsonReadFeature.ALLOW_TRAILING_COMMA,
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  private final JsonParser parser;
  private final long linesBefore;
  private final TextFile file;
  private final TextSettings settings;
  private final ColumnNames keys;
  private final boolean needsAKey;
  private long line;

  JsonRecords(Reader text, long linesBefore, TextFile file, TextSettings settings)
      throws IOException {
    this.parser = JSON.createParser(text);
    this.linesBefore = linesBefore;
    this.file = file;
    this.settings = settings;
    this.keys = new ColumnNames(settings.schema());
    this.needsAKey =
        Arrays.stream(settings.schema().fieldNames())
            .anyMatch(name -> settings.isRequired(name, file.folders()));
  }

  /** Whether a file that starts like this has one object on each line. */
  static boolean isOnePerLine(String head) {
    return head.lines()
        .map(String::strip)
        .filter(text -> !text.isEmpty())
        .limit(100)
        .allMatch(text -> text.startsWith("{"));
  }

  @Override
  public @Nullable Object @Nullable [] next() {
    try {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot())) {
        token = parser.nextToken();
      }
      if (token == null) {
        return null;
      }
      line = linesBefore + parser.currentTokenLocation().getLineNr();
      return cellsOf(JSON.readTree(parser));
    } catch (JsonProcessingException e) {
      JsonLocation at = requireNonNullElse(e.getLocation(), parser.currentLocation());
      throw file.fault(
          linesBefore + at.getLineNr(),
          "it is not valid JSON: " + TextFile.shown(e.getOriginalMessage()) + ".",
          "correct it; a file holds one object a line, or one array of objects.");
    } catch (NumberFormatException e) {
      throw file.fault(line, "a number in it is too large to read.", "correct it.");
    } catch (IOException e) {
      throw file.unreadable(e, settings);
    }
  }

  /** Builds no nodes, which is most of the cost. */
  @Override
  public void skipAll() {
    try {
      while (parser.nextToken() != null) {
        parser.skipChildren();
      }
    } catch (IOException e) {
      throw file.unreadable(e, settings);
    }
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(parser);
  }

  private @Nullable Object[] cellsOf(JsonNode record) {
    if (!record.isObject()) {
      throw file.fault(
          line,
          TextFile.shown(record) + " is not an object.",
          "give one object a line, or one array of objects.");
    }
    @Nullable Object[] cells;
    try {
      cells = keys.pick(record);
    } catch (BadValue e) {
      throw file.fault(line, TextFile.shown(record) + " " + e.flaw() + ".", e.fix() + ".");
    }
    if (needsAKey && !record.isEmpty() && Arrays.stream(cells).allMatch(Objects::isNull)) {
      throw file.fault(
          line,
          TextFile.shown(record) + " has none of the keys wanted.",
          "correct "
              + settings.key("schema")
              + "; records must be at the top level, not under a key.");
    }
    return cells;
  }
}
