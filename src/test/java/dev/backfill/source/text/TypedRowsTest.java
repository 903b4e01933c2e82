package dev.backfill.source.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TypedRowsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "DATE, 2024-01-0%d,",
    "TIMESTAMP, 2024-01-0%d 23:59,",
    "TIMESTAMP_NTZ, 2024-01-0%d 23:59,",
    "STRING, 0%d.01.2024, dd.MM.yyyy",
    "INT, 2024010%d, yyyyMMdd"
  })
  void aBadValueStopsOnlyItsOwnDay(String type, String spelling, String format) throws IOException {
    TextSource source =
        TextSource.csv("day " + type + ", total INT")
            .with("time-zone", "America/Chicago")
            .with("time-column", "day")
            .with("time-format", format);
    String text =
        "day,total\n"
            + spelling.replace("%d", "1")
            + ",10\n"
            + spelling.replace("%d", "2")
            + ",oops\n";
    assertThat(source.keeping("2024-01-01").read(folder, text))
        .singleElement()
        .asString()
        .endsWith("|10");
    assertThatThrownBy(() -> source.keeping("2024-01-02").read(folder, text))
        .hasMessageContainingAll("line 3 of", "\"oops\"");
  }

  @Test
  void aRowWithNoTimeIsKeptToBeCounted() throws IOException {
    TextSource source =
        TextSource.csv("id STRING, day DATE, total INT")
            .with("time-column", "day")
            .keeping("2024-01-01");
    assertThat(
            source.read(folder, "id,day,total\n,,USD\na,2024-01-01,1\nb,2024-01-02,2\nTotal,,3\n"))
        .containsExactly("null|null|null", "a|2024-01-01|1", "Total|null|3");
  }

  @Test
  void aRowOfTotalsIsNeverCountedInSilence() throws IOException {
    assertThat(
            TextSource.csv("day DATE, total INT")
                .with("time-column", "day")
                .read(folder, "day,total\n2024-01-01,1\nTotal,1\n"))
        .containsExactly("2024-01-01|1");
    TextSource timeless = TextSource.csv("name STRING, total INT");
    String text = "name,total\nShell,1\nTotal,1\n";
    assertThatThrownBy(() -> timeless.read(folder, text))
        .hasMessageContainingAll("line 3 of", "looks like a row of totals", "options.totalsRow");
    assertThat(timeless.with("totalsRow", "skip").read(folder, text)).containsExactly("Shell|1");
    assertThat(timeless.with("totalsRow", "keep").read(folder, text))
        .containsExactly("Shell|1", "Total|1");
  }

  @Test
  void foldersGiveColumnsAndMustAgreeWithTheFile() throws IOException {
    TextSource source =
        TextSource.csv("Day DATE, region STRING, total INT")
            .inFolder("day", "2024-01-05")
            .inFolder("region", "__HIVE_DEFAULT_PARTITION__")
            .with("dateFormat", "dd.MM.yyyy");
    assertThat(source.read(folder, "total\n7\n")).containsExactly("2024-01-05|null|7");
    assertThat(source.read(folder, "total,day\n7,05.01.2024\n"))
        .containsExactly("2024-01-05|null|7");
    assertThatThrownBy(() -> source.read(folder, "total,day\n7,06.01.2024\n"))
        .hasMessageContaining("is not the 2024-01-05 that its folder says");
    assertThatThrownBy(() -> source.inFolder("day", "latest").read(folder, "total\n7\n"))
        .hasMessageContaining("in the name of its folder Day, \"latest\"");
  }

  @Test
  void anOptionalColumnMayBeMissing() throws IOException {
    assertThat(
            TextSource.csv("total INT, refund INT")
                .with("optionalColumns", "Refund")
                .read(folder, "Report\ntotal\n7\n"))
        .containsExactly("7|null");
  }

  @Test
  void similarNamesStayApart() throws IOException {
    TextSource source = TextSource.csv("a_b INT, ab INT");
    assertThat(source.read(folder, "AB,a b,A_B\n1,2,3\n")).containsExactly("3|1");
    assertThatThrownBy(() -> source.read(folder, "ab\n1\n"))
        .hasMessageContaining("it has no column a_b");
  }

  @Test
  void quotesKeepSpacesAndLineBreaks() throws IOException {
    assertThat(
            TextSource.csv("a STRING, b STRING, c STRING")
                .read(folder, "a,b,c\r\n\" x \",\"1\r\n\"\"2\"\"\",\"\"\r\n"))
        .containsExactly(" x |1\n\"2\"|null");
  }

  @Test
  void commentsAndQuotesAreAsTheOptionsSay() throws IOException {
    TextSource source = TextSource.csv("a STRING, b INT").with("comment", "#").with("quote", "");
    assertThat(source.read(folder, "# a note\na,b\n\"x,1\n# another\ny,2\n# the end"))
        .containsExactly("\"x|1", "y|2");
  }
}
