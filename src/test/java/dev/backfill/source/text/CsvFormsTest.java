package dev.backfill.source.text;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.backfill.api.BackfillException;
import dev.backfill.sample.SampleData;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The sample's order file, saved in other ways. */
class CsvFormsTest {
  private static final SampleData SAMPLE = new SampleData();
  private static final String CLEAN = SAMPLE.files().get("orders.csv");
  private static final List<String> EXPECTED =
      SAMPLE.orders().stream()
          .map(
              order ->
                  "%s|%s|%s|%s|%s"
                      .formatted(
                          order.id(),
                          order.orderedAt().toInstant(ZoneOffset.UTC),
                          order.country(),
                          order.total(),
                          order.refund()))
          .toList();

  @TempDir Path folder;
  private final TextSource orders =
      TextSource.csv(
              "order_id STRING, ordered_at TIMESTAMP, country STRING, total DECIMAL(12,2), refund DECIMAL(12,2)")
          .with("time-column", "ordered_at");

  static Stream<Arguments> ordinaryForms() {
    return Stream.of(
        arguments("as it is", CLEAN),
        arguments("a byte order mark", "\uFEFF" + CLEAN),
        arguments("a byte order mark before quotes", "\uFEFF" + quoted()),
        arguments("CRLF", CLEAN.replace("\n", "\r\n")),
        arguments("CR", CLEAN.replace("\n", "\r")),
        arguments("mixed line ends", CLEAN.replace("0\n", "0\r\n").replace("5\n", "5\r")),
        arguments("no last line end", CLEAN.strip()),
        arguments("no last line end after a quote", quoted().strip()),
        arguments("semicolons", CLEAN.replace(',', ';')),
        arguments("tabs", CLEAN.replace(',', '\t')),
        arguments("tabs and quotes", quoted().replace(',', '\t')),
        arguments("bars", CLEAN.replace(',', '|')),
        arguments(
            "semicolons, with commas in a column",
            lines(line -> line.replace(',', ';') + ";a, b, c")),
        arguments("a line that tells Excel the delimiter", "sep=;\r\n" + CLEAN.replace(',', ';')),
        arguments("spaces around delimiters", CLEAN.replace(",", " , ")),
        arguments("spaces around quoted cells", quoted().replace(",", " , ")),
        arguments("a header in capitals", header(line -> line.toUpperCase(Locale.ROOT))),
        arguments("a header in words", header(line -> line.replace('_', ' '))),
        arguments(
            "a header in camel case",
            header(line -> line.replace("_id", "Id").replace("_at", "At"))),
        arguments(
            "a wrapped header", header(line -> line.replace("ordered_at", "\"Ordered\nat\""))),
        arguments("columns in reverse", lines(CsvFormsTest::reversed)),
        arguments("an unnamed index column", "," + CLEAN.strip().replace("\n", "\n7,")),
        arguments(
            "a column with line breaks and quotes",
            header(line -> "note," + line)
                .replace("\nO", "\n\"12\"\" pizza,\r\nO1,at the door\",O")),
        arguments(
            "a column with bare quotes and hashes",
            header(line -> "note," + line).replace("\nO", "\n#1 12\" pizza,O")),
        arguments(
            "blank and all-comma rows",
            CLEAN.replace("\nO101", "\n\n   \n,,,,,,\n\"\",\"\"\nO101") + ",,,,,,\n\n"),
        arguments("a delimiter after each line", lines(line -> line + ",")),
        arguments("a delimiter after the header only", header(line -> line + ",")),
        arguments(
            "a delimiter after the rows only",
            lines(line -> line.startsWith("O") ? line + "," : line)),
        arguments("a title", "Orders, first quarter,,,,,\n,,,,,,\n" + CLEAN),
        arguments("a title with a stray quote", "\"Orders; 12\" screens\n\n" + CLEAN),
        arguments(
            "export details",
            "# Exported: 2024-04-01, 09:00\ncountry,all\n" + CLEAN.replace(',', ';')),
        arguments("group names above the header", "Order,When,Who,Where,How,Money,Money\n" + CLEAN),
        arguments(
            "two files joined",
            CLEAN.replace(
                "\nO11000", "\n\uFEFF" + CLEAN.lines().findFirst().orElseThrow() + "\nO11000")),
        arguments("exponents", CLEAN.replaceAll(",(\\d+)\\.(\\d\\d)", ",$1$2E-2")),
        arguments("a currency format", CLEAN.replaceAll(",(\\d+\\.\\d\\d)", ",\\$$1")),
        arguments("more zeros", CLEAN.replaceAll("(\\.\\d\\d)", "$10")),
        arguments("ISO times", times("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'")),
        arguments("year first with slashes", times("yyyy/M/d H:mm:ss")),
        arguments("the day first", times("dd/MM/yyyy HH:mm:ss")),
        arguments("the day first with dots", times("dd.MM.yyyy HH:mm:ss")),
        arguments("the month first", times("M/d/yyyy h:mm:ss a")),
        arguments("month names", times("d MMM yyyy HH:mm:ss")),
        arguments("long dates", times("'\"'EEEE, MMMM d, yyyy 'at' h:mm:ss a'\"'")));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("ordinaryForms")
  void anOrdinaryFormGivesTheCleanRows(String form, String text) throws IOException {
    assertThat(text.equals(CLEAN)).isEqualTo(form.equals("as it is"));
    assertThat(orders.read(folder, text)).isEqualTo(EXPECTED);
  }

  static Stream<Arguments> formsThatNeedAKey() {
    return Stream.of(
        arguments(
            "decimal-separator",
            ",",
            CLEAN.replace(',', ';').replace('.', ','),
            "in the column total, \"104,03\" may have a decimal comma"),
        arguments(
            "date-order",
            "month-first",
            times("M/d/yy H:mm:ss"),
            "\"1/1/24 1:11:21\" has a two-digit year"),
        arguments(
            "timestampFormat",
            "yyyyMMdd-HHmmss",
            times("yyyyMMdd-HHmmss"),
            "is not a date in a known spelling"),
        arguments(
            "timestampFormat",
            "epoch-millis",
            rewritten(time -> String.valueOf(time.toInstant(ZoneOffset.UTC).toEpochMilli())),
            "is a number, not a date"),
        arguments(
            "timestampFormat",
            "spreadsheet",
            rewritten(
                time ->
                    String.format(
                        Locale.ROOT,
                        "%.10f",
                        25_569 + time.toEpochSecond(ZoneOffset.UTC) / 86_400.0)),
            "is a number, not a date"),
        arguments(
            "escape",
            "\\",
            header(line -> "note," + line).replace("\nO", "\n\"a \\\"big\\\" one\",O"),
            "has a lone quote inside it"),
        arguments(
            "header",
            "false",
            lines(line -> line.replaceFirst(",C\\d+(,..),\\w+", "$1")).replaceFirst(".*\n", ""),
            "it has no column order_id, ordered_at"),
        arguments("sep", "~~", CLEAN.replace(",", "~~"), "it has no column order_id"));
  }

  @ParameterizedTest(name = "{0} = {1}")
  @MethodSource("formsThatNeedAKey")
  void aRefusalNamesTheKeyThatSettlesIt(String key, String value, String text, String cause)
      throws IOException {
    assertThatThrownBy(() -> orders.read(folder, text))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll("orders.csv", cause, key);
    assertThat(orders.with(key, value).read(folder, text)).isEqualTo(EXPECTED);
  }

  static Stream<Arguments> damagedForms() {
    return Stream.of(
        arguments(
            CLEAN.replace("98.60,0.00", "98,60,0.00"),
            "line 3 of",
            "it has 8 cells, where the file has 7 columns"),
        arguments(CLEAN.replaceFirst("98.60,0.00", "98,60,"), "line 3 of", "it has 8 cells"),
        arguments(
            CLEAN.substring(0, CLEAN.length() - 7), "line 2897 of", "the file may be cut short"),
        arguments(CLEAN.replaceFirst(",98.60,0.00", ",98.60,\"0.00"), "line 3 of", "never closed"),
        arguments(
            CLEAN.strip().replaceFirst(",([\\d.]+)$", ",\"$1"), "line 2897 of", "never closed"),
        arguments(
            CLEAN.replaceFirst("98.60", "98.605"),
            "line 3 of",
            "has more decimals than DECIMAL(12,2) holds"),
        arguments(
            "Title\n\n" + CLEAN.replaceFirst("C360", "\"C\n360\"").replaceFirst("98.60", "#REF!"),
            "line 6 of",
            "\"#REF!\" is not a number"),
        arguments(
            header(line -> line.replace("status", "TOTAL").replace("total", "Total")),
            "orders.csv",
            "columns 5 and 6 of its header are both named total"),
        arguments(
            "Title\n" + header(line -> line.replace("refund", "refunds")),
            "it has no column refund;",
            "total, refunds"),
        arguments(
            "O1,2024-01-01 00:00:00,C1,GB,completed,1.00,0.00\n" + CLEAN,
            "orders.csv",
            "rows of data above its header"),
        arguments(
            "[" + "1,".repeat(30_000) + "1]", "orders.csv", "are not CSV of at most 20480 columns"),
        arguments(
            times("dd/MM/yyyy HH:mm:ss").replaceFirst("31/03", "03/31"),
            "\"02/01/2024",
            "could have the day or the month first"));
  }

  @ParameterizedTest(name = "{1} {2}")
  @MethodSource("damagedForms")
  void aDamagedFileIsRefused(String text, String where, String cause) {
    assertThatThrownBy(() -> orders.read(folder, text))
        .isInstanceOf(BackfillException.class)
        .hasMessageContainingAll(where, cause);
  }

  @Test
  void aCellThatRunsOnIsRefusedAtTheLimit() {
    assertThatThrownBy(
            () ->
                orders
                    .with("maxCharsPerColumn", "1000")
                    .read(folder, CLEAN.replaceFirst("C215", "\"C215")))
        .hasMessageContainingAll(
            "line 3 of", "more than 1000 characters", "options.maxCharsPerColumn");
  }

  @Test
  void rowsThatLeaveOffTheirEmptyLastCellsAreReadOnceThatIsStated() throws IOException {
    TextSource source = TextSource.csv("id INT, total INT, note STRING");
    String text = "id,total,note\n1,10,gift\n2,20\n3\n";
    assertThatThrownBy(() -> source.read(folder, text))
        .hasMessageContainingAll("line 3 of", "sources.orders.options.shortRows = pad");
    assertThat(source.with("shortRows", "pad").read(folder, text))
        .containsExactly("1|10|gift", "2|20|null", "3|null|null");
    assertThatThrownBy(() -> source.read(folder, text + "4,1,5,gift"))
        .hasMessageContaining("it has 4 cells");
  }

  @Test
  void aMissingColumnIsShownWithTheNearestHeaderHoweverFarRight() throws IOException {
    String text =
        "Costs\n"
            + "Some other long heading,".repeat(9)
            + "Cost Total ($)\n"
            + "0,".repeat(9)
            + "5\n";
    assertThatThrownBy(() -> TextSource.csv("cost_total INT").read(folder, text))
        .hasMessageContainingAll("nearest to cost_total is \"Cost Total ($)\"", "backquotes");
    assertThat(TextSource.csv("`Cost Total ($)` INT").read(folder, text)).containsExactly("5");
  }

  @Test
  void anotherEncodingIsRefusedUntilItIsNamed() throws IOException {
    String text = CLEAN.replace("C483", "Zo\u00eb");
    for (Charset charset : List.of(Charset.forName("windows-1252"), UTF_16)) {
      Path file = Files.writeString(folder.resolve("orders.csv"), text, charset);
      assertThatThrownBy(() -> orders.with("encoding", "UTF-8").read(file))
          .hasMessageContainingAll("it is not UTF-8 text", "sources.orders.options.encoding");
      assertThat(orders.with("encoding", charset.name()).read(file)).isEqualTo(EXPECTED);
    }
  }

  @Test
  void aCompressedFileIsReadWholeOrNotAtAll() throws IOException {
    Path file = folder.resolve("orders (copy 2) [a].CSV.GZ");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      out.write(CLEAN.getBytes(UTF_8));
    }
    assertThat(orders.read(file)).isEqualTo(EXPECTED);
    byte[] bytes = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(bytes, bytes.length - 100));
    assertThatThrownBy(() -> orders.read(file))
        .hasMessageContainingAll("(copy 2)", "check that the file is complete");
  }

  @Test
  void aFileThatChangedAfterItWasListedIsRefused() throws IOException {
    Path file = Files.writeString(folder.resolve("orders.csv"), CLEAN);
    TextFile listed = orders.file(file);
    Files.writeString(file, "Title\n" + CLEAN);
    assertThatThrownBy(() -> orders.read(listed))
        .hasMessageContaining("it has changed since the run began");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "\n\n", "\uFEFF", ",,,\r\n", "order_id,ordered_at,country,total,refund"})
  void aFileWithoutDataHasNoRows(String text) throws IOException {
    assertThat(orders.read(folder, text)).isEmpty();
  }

  private static String lines(UnaryOperator<String> change) {
    return CLEAN.lines().map(change).collect(joining("\n", "", "\n"));
  }

  private static String header(UnaryOperator<String> change) {
    return lines(line -> line.startsWith("order_id") ? change.apply(line) : line);
  }

  private static String quoted() {
    return lines(line -> '"' + line.replace(",", "\",\"") + '"');
  }

  private static String reversed(String line) {
    List<String> cells = Arrays.asList(line.split(",", -1));
    Collections.reverse(cells);
    return String.join(",", cells);
  }

  private static String times(String pattern) {
    return rewritten(DateTimeFormatter.ofPattern(pattern, Locale.US)::format);
  }

  private static String rewritten(Function<LocalDateTime, String> spelling) {
    return Pattern.compile("(2024-\\S+) ([\\d:]+)")
        .matcher(CLEAN)
        .replaceAll(
            time -> spelling.apply(LocalDateTime.parse(time.group(1) + "T" + time.group(2))));
  }
}
