package dev.backfill.source.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.backfill.api.BackfillException;
import dev.backfill.sample.SampleData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The sample's event file, saved in other ways. */
class JsonFormsTest {
  private static final SampleData SAMPLE = new SampleData();
  private static final String CLEAN = SAMPLE.files().get("events.jsonl");
  private static final String ARRAY = "[" + CLEAN.strip().replace("\n", ",") + "]";

  @TempDir Path folder;
  private final TextSource events =
      TextSource.json("event_id STRING, occurred_at TIMESTAMP, type STRING");

  static Stream<Arguments> ordinaryForms() {
    return Stream.of(
        arguments("as it is", CLEAN),
        arguments("from Windows", "\uFEFF" + CLEAN.replace("\n", "\r\n")),
        arguments("blank lines and a comment", "// events\n" + CLEAN.replace("\n", "\n  \n")),
        arguments("indented objects", CLEAN.replace(",", ",\n  ")),
        arguments("an array", ARRAY),
        arguments(
            "an indented array with a last comma", ARRAY.replace("]", ",]").replace(",", ",\n  ")),
        arguments(
            "keys in camel case",
            CLEAN.replace("event_id", "eventId").replace("occurred_at", "OccurredAt")),
        arguments("other keys first", CLEAN.replace("{", "{\"extra\":{\"type\":[1]},")),
        arguments("NaN from Python", CLEAN.replace("{", "{\"score\":NaN,")),
        arguments("offsets", CLEAN.replace("Z\"", "+0000\"")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("ordinaryForms")
  void anOrdinaryFormGivesTheCleanRows(String form, String text) throws IOException {
    assertThat(events.read(folder, text))
        .as(form)
        .isEqualTo(
            SAMPLE.events().stream()
                .map(
                    event ->
                        event.id()
                            + "|"
                            + event.occurredAt().toInstant(ZoneOffset.UTC)
                            + "|"
                            + event.type())
                .toList());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {"total": 1.005}          | "1.005" has more decimals
      {"total": "1,5"}          | may have a decimal comma
      {"total": 1e999999999}    | is too large
      {"total": true}           | is not a number
      {"total": 1, "total": 2}  | Duplicate field
      {"Total": 1, "TOTAL": 2}  | more than one key that could be total
      {"total": 1               | it is not valid JSON
      [{"total": 1}             | it is not valid JSON
      {"data": [{"total": 1}]}  | has none of the keys wanted
      12                        | is not an object
      """)
  void aRecordThatCouldBeMisreadIsRefused(String record, String cause) {
    assertThatThrownBy(
            () -> TextSource.json("total DECIMAL(12,2)").read(folder, "{\"total\": 1}\n" + record))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll("line 2 of", "orders.json", cause);
  }

  @Test
  void numbersAreExactWhateverTheDecimalSeparator() throws IOException {
    TextSource source =
        TextSource.json("a DECIMAL(30,2), b DECIMAL(12,2), c STRING, d STRING, e INT")
            .with("decimal-separator", ",");
    assertThat(
            source.read(
                folder,
                "{\"a\": 12345678901234567890.10, \"b\": \"1,5\", \"c\": 1.50, \"d\": {\"x\": [1]}, \"e\": null}"))
        .containsExactly("12345678901234567890.10|1.50|1.50|{\"x\":[1]}|null");
  }

  @Test
  void aKeyThatNoRecordHasIsRefusedUnlessItIsOptional() throws IOException {
    TextSource source = TextSource.json("total INT, refund INT, tax INT");
    List<TextFile> files =
        List.of(
            source.file(Files.writeString(folder.resolve("a.json"), "{\"total\": 1}")),
            source.file(
                Files.writeString(folder.resolve("b.json"), "{\"total\": 2, \"tax\": null}")));
    assertThatThrownBy(() -> new ColumnPresence(source.opener()).requireKeys(files))
        .hasMessageContainingAll("Cannot read refund from", "options.optionalColumns");
    new ColumnPresence(source.with("optionalColumns", "refund").opener()).requireKeys(files);
    assertThat(source.read(files.get(0))).containsExactly("1|null|null");
  }
}
