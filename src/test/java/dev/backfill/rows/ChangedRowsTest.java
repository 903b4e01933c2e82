package dev.backfill.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.api.Impact;
import dev.backfill.api.Measure;
import dev.backfill.api.Segment;
import dev.backfill.testing.SharedSpark;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import java.io.StringWriter;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Segments and changed rows, on rows that are given outright. */
class ChangedRowsTest {
  private static RowPair pair(String columns, String before, String after) {
    Function<String, Dataset<Row>> rows =
        values ->
            SharedSpark.session().sql("SELECT * FROM VALUES " + values + " AS t(" + columns + ")");
    return RowPair.of(
        List.of(
            new RowPair.Piece(rows.apply(before), false),
            new RowPair.Piece(rows.apply(after), true)),
        schema -> new Layout("t", schema.asNullable(), null, Grain.NONE, ZoneOffset.UTC));
  }

  private static String csv(RowPair pair, String... key) {
    StringWriter file = new StringWriter();
    new ChangedRows(pair, List.of(key)).write(file, 10);
    return file.toString();
  }

  @Test
  void textThatASpreadsheetWouldRunStaysTextAndNumbersStayNumbers() {
    RowPair pair =
        pair(
            "`=k`, n, s",
            "('same', 1.5, ''), ('=1+1', -2.5, ' -3'), (NULL, 1.0, ''), ('gone', 0.0, 'a,\"b\"\\nc')",
            "('same', 1.5, ''), ('=1+1', -3.5, '@x'), (NULL, 1.0, NULL), ('new', 4.0, ' é;')");

    assertThat(csv(pair, "=k"))
        .isEqualTo(
            """
        change,'=k,old_n,new_n,old_s,new_s
        changed,,1.0,1.0,"",
        changed,'=1+1,-2.5,-3.5,' -3,'@x
        removed,gone,0.0,,"a,""b""
        c",
        added,new,,4.0,," é;"
        """);
  }

  @Test
  void withoutAKeyRowsAreRemovedAndAddedCopyByCopy() {
    assertThat(csv(pair("n", "(1), (1), (1), (2)", "(1), (3), (3)")).lines())
        .containsExactly(
            "change,old_n,new_n", "removed,1,", "removed,1,", "removed,2,", "added,,3", "added,,3");
  }

  @Test
  void aRebuildsOldAndNewTypesAreComparedByValue() {
    assertThat(
            csv(
                    pair(
                        "k, n, v",
                        "(1, 5, array(1)), (2, 6, array(2))",
                        "(1L, 5.00, '[1]'), (2L, 6.50, 'x')"),
                    "k")
                .lines())
        .containsExactly("change,k,old_n,new_n,old_v,new_v", "changed,2,6.00,6.50,[2],x");
  }

  @Test
  void segmentsAreRankedByARatioOfTheirSumsAndAddUpWithTheRest() {
    RowPair pair =
        pair(
            "country, total, orders",
            "('DE', 1000, 10), ('DE', 0, 90), (NULL, 10, 1), ('FR', 7, 1), ('IT', 5, 1)",
            "('DE', 1500, 10), ('DE', 0, 90), (NULL, 30, 1), ('FR', 7, 1), ('IT', 6, 1)");
    Partition all = Partition.containing(Instant.EPOCH, Grain.NONE, ZoneOffset.UTC);
    Impact total =
        new Impact(
            Summaries.of(pair.side(false), pair.layout()).of(all).totals(),
            Summaries.of(pair.side(true), pair.layout()).of(all).totals());

    List<Segment> segments =
        Segments.of(
            pair,
            List.of(pair.layout().schema().apply("country")),
            List.of(new Measure("mean", "total / orders")),
            2,
            total);

    assertThat(segments)
        .map(
            segment ->
                segment.value()
                    + " "
                    + segment.other()
                    + " "
                    + segment.impact().before().sums().get("total")
                    + " "
                    + segment.impact().after().sums().get("total"))
        .containsExactly("null false 10 30", "DE false 1000 1500", "null true 12 13");
    assertThat(segments.stream().map(Segment::impact).reduce(Impact::plus)).contains(total);
  }
}
