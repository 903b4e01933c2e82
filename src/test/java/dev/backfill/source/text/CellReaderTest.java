package dev.backfill.source.text;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.api.BackfillException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CellReaderTest {
  @TempDir Path folder;

  @ParameterizedTest(name = "{1} as {0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      DECIMAL(12,2) | 1,234.50                 | 1234.50     |
      DECIMAL(12,2) | 1,234,567                | 1234567.00  |
      DECIMAL(12,2) | 1 234.5                  | 1234.50     |
      DECIMAL(12,2) | 1'234.5                  | 1234.50     |
      DECIMAL(12,2) | 12,34,567.00             | 1234567.00  |
      DECIMAL(12,2) | ($1,234.50)              | -1234.50    |
      DECIMAL(12,2) | $ (12.50)                | -12.50      |
      DECIMAL(12,2) | -£12.50                  | -12.50      |
      DECIMAL(12,2) | 12.50-                   | -12.50      |
      DECIMAL(12,2) | −.5                      | -0.50       |
      DECIMAL(12,2) | +5.                      | 5.00        |
      DECIMAL(12,2) | NULL                     | null        |
      DECIMAL(12,2) | n/a                      | null        | nullValue=n/a
      DECIMAL(12,2) | 1.234,50 €               | 1234.50     | decimal-separator=,
      DECIMAL(12,2) | 1.200                    | 1200.00     | decimal-separator=,
      DECIMAL(12,2) | 1.200                    | 1.20        | decimal-separator=.
      DECIMAL(12,2) | 1,200                    | 1200.00     | decimal-separator=.
      DECIMAL(12,3) | 1.005                    | 1.005       |
      DECIMAL(2,2)  | 0                        | 0.00        |
      INT           | 15076.0                  | 15076       |
      INT           | 1e+05                    | 100000      |
      BIGINT        | 9007199254740993         | 9007199254740993 |
      DOUBLE        | 1.23457E+11              | 1.23457E11  |
      DOUBLE        | NaN                      | NaN         |
      BOOLEAN       | Yes                      | true        |
      BOOLEAN       | 0                        | false       |
      STRING        | NULL                     | NULL        |
      STRING        | 007                      | 007         |
      STRING        | Zoe\u0308                | Zoe\u0308   |
      DATE          | 2024-1-5                 | 2024-01-05  |
      DATE          | 20240105                 | 2024-01-05  |
      DATE          | 2024年1月5日               | 2024-01-05  |
      DATE          | 5th January 2024         | 2024-01-05  |
      DATE          | Sept. 5, 2024            | 2024-09-05  |
      DATE          | 05JAN2024                | 2024-01-05  |
      DATE          | 03/03/2024               | 2024-03-03  |
      DATE          | 2024-01-05 00:00:00      | 2024-01-05  |
      DATE          | 03/04/2024               | 2024-04-03  | date-order=day-first
      DATE          | 03/04/2024               | 2024-03-04  | date-order=month-first
      DATE          | 5-Jan-99                 | 1999-01-05  | date-order=day-first
      DATE          | 2024-02                  | 2024-02-01  | dateFormat=yyyy-MM
      DATE          | 45296                    | 2024-01-05  | dateFormat=spreadsheet
      TIMESTAMP     | 2024-01-05 12:05 AM      | 2024-01-05T00:05:00Z |
      TIMESTAMP     | 2024-01-05 12:05 p.m.    | 2024-01-05T12:05:00Z |
      TIMESTAMP     | 2024-01-05 23:00         | 2024-01-06T05:00:00Z | time-zone=America/Chicago
      TIMESTAMP     | 2024-01-05 23:00         | 2024-01-05T14:00:00Z | timeZone=Asia/Tokyo
      TIMESTAMP     | 2024-01-05 23:00:00 UTC  | 2024-01-05T23:00:00Z | time-zone=America/Chicago
      TIMESTAMP     | 2024-01-05 23:00:00+01   | 2024-01-05T22:00:00Z |
      TIMESTAMP     | 2024-01-05T23:00-0530    | 2024-01-06T04:30:00Z |
      TIMESTAMP     | Fri, 05 Jan 2024 23:00:00 GMT+1 | 2024-01-05T22:00:00Z |
      TIMESTAMP     | 2024-01-05T23:59:59.9999999Z | 2024-01-05T23:59:59.999999Z |
      TIMESTAMP     | 1704412800               | 2024-01-05T00:00:00Z | timestampFormat=epoch-seconds
      TIMESTAMP_NTZ | 2024-01-05 23:00         | 2024-01-05T23:00     | time-zone=America/Chicago
      """)
  void aValueWithOneMeaningIsReadExactly(String type, String text, String expected, String setting)
      throws IOException {
    assertThat(read(type, setting, text)).containsExactly(expected);
  }

  @ParameterizedTest(name = "{1} as {0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DECIMAL(12,2) | 1,5                    | sources.orders.decimal-separator |
      DECIMAL(12,2) | 1.234,50               | may have a decimal comma |
      DECIMAL(12,2) | 1,234                  | could be 1234 or 1.234 |
      DECIMAL(12,2) | 1.200                  | could be 1200 or 1.2 |
      DECIMAL(12,2) | 1.005                  | more decimals |
      DECIMAL(12,2) | 1.5                    | as its decimal separator | decimal-separator=,
      DECIMAL(12,2) | 1,5                    | as its decimal separator | decimal-separator=.
      DECIMAL(12,2) | 12 34                  | not a number |
      DECIMAL(12,2) | (12                    | not a number |
      DECIMAL(12,2) | --12                   | not a number |
      DECIMAL(12,2) | -                      | not a number |
      DECIMAL(12,2) | 12%                    | not a number |
      DECIMAL(12,2) | NaN                    | options.nullValue |
      DECIMAL(4,2)  | 100                    | too large |
      INT           | 1.000                  | could be 1000 or 1 |
      INT           | 2.5                    | more decimals |
      INT           | 2147483648             | too large |
      BIGINT        | 1.23457E+11            | lost its last digits |
      FLOAT         | 1e39                   | too large |
      DOUBLE        | 1d                     | not a number |
      BOOLEAN       | maybe                  | neither true nor false |
      DATE          | 03/04/2024             | sources.orders.date-order |
      DATE          | 03/31/2024             | is not day-first | date-order=day-first
      DATE          | 24-01-05               | two-digit year |
      DATE          | 05/01/45               | 1945 or 2045 | date-order=day-first
      DATE          | 2024-02-30             | that exists |
      DATE          | 30/02/2024             | in the format dd/MM/yyyy | dateFormat=dd/MM/yyyy
      DATE          | 2024-01-05 10:00       | a DATE would lose |
      DATE          | today                  | options.dateFormat |
      TIMESTAMP     | 2024-01-05 13:00 PM    | that exists |
      TIMESTAMP     | 2024-01-05 10:00 IST   | known spelling |
      TIMESTAMP     | 1704412800000          | in the format epoch-seconds | timestampFormat=epoch-seconds
      TIMESTAMP_NTZ | 2024-01-05 10:00Z      | has an offset |
      """)
  void anyOtherIsRefusedWithItsFileColumnAndText(
      String type, String text, String cause, String setting) {
    assertThatThrownBy(() -> read(type, setting, text))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll(
            "line 2 of", "orders.csv", "in the column v, \"" + text + '"', cause);
  }

  @Test
  void theRestOfAColumnSettlesAValue() throws IOException {
    assertThat(read("DATE", null, "03/04/2024", "13/04/2024"))
        .containsExactly("2024-04-03", "2024-04-13");
    assertThat(read("DATE", null, "03/04/2024", "04/13/2024"))
        .containsExactly("2024-03-04", "2024-04-13");
    assertThat(read("DECIMAL(12,2)", null, "1,234", "0.5")).containsExactly("1234.00", "0.50");
  }

  @Test
  void theRestOfAColumnCanPutAValueInDoubt() {
    assertThatThrownBy(() -> read("DECIMAL(12,3)", null, "1.234", "0,5"))
        .hasMessageContaining("\"1.234\" could be 1234 or 1.234");
    assertThatThrownBy(() -> read("DECIMAL(12,2)", null, "$5", "5 €"))
        .hasMessageContaining("mixes currencies");
  }

  @ParameterizedTest
  @CsvSource({
    "mode=PERMISSIVE, FAILFAST is the only mode",
    "seperator=;, take only sep",
    "encoding=klingon, knows no encoding",
    "dateFormat=YYYY-MM-dd, needs the year as yyyy",
    "optionalColumns=w, has no column w",
    "header=1, true or false"
  })
  void anOptionThatWouldNotWorkIsRefused(String setting, String cause) {
    assertThatThrownBy(() -> read("INT", setting, "1"))
        .hasMessageContainingAll("sources.orders.options.", cause);
  }

  @Test
  void aTypeThatTextCannotHoldIsRefused() {
    assertThatThrownBy(() -> read("ARRAY<INT>", null, "1"))
        .hasMessageContaining("Cannot read v as ARRAY<INT> from csv files");
  }

  private List<String> read(String type, String setting, String... cells) throws IOException {
    TextSource source = TextSource.csv("v " + type);
    if (setting != null) {
      source.with(
          setting.substring(0, setting.indexOf('=')), setting.substring(setting.indexOf('=') + 1));
    }
    return source.read(folder, Arrays.stream(cells).collect(joining("\"\n\"", "v\n\"", "\"\n")));
  }
}
