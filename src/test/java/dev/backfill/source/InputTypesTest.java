package dev.backfill.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.InputMark;
import dev.backfill.testing.SharedSpark;
import dev.backfill.testing.TableLayer;
import dev.backfill.testing.Warehouse;
import dev.backfill.time.Window;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputTypesTest {
  private static final String COLUMNS = "a INT, b TIMESTAMP, day DATE";

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          day DATE, B TIMESTAMP, a INT NOT NULL      | false
          a INT, b TIMESTAMP, day DATE, c INT, d INT | false
          a INT, b TIMESTAMP, c INT, day DATE        | false
          a INT, b TIMESTAMP_NTZ, day DATE           | true
          a STRING, b TIMESTAMP, day DATE, c INT     | true
          a TIMESTAMP, b INT, day DATE               | true
          """)
  void onlyAnotherTypeIsAChange(String columns, boolean differ) {
    InputMark mark =
        new InputMark("", "", null, List.of(), typesOf(COLUMNS).signature(), null, null, null);
    assertThat(typesOf(columns).differFrom(mark, Window.ALL)).isEqualTo(differ);
  }

  @Test
  void aMarkOfASnapshotHasNoSignatureToKeep() {
    assertThat(
            typesOf(COLUMNS)
                .differFrom(
                    new InputMark("", "", null, List.of(), "", null, null, null), Window.ALL))
        .isTrue();
  }

  @Test
  @Tag("slow")
  void forAMarkWithoutTypesTheTablesHistoryTells() {
    Warehouse warehouse = new Warehouse(folder);
    TableLayer layer = new TableLayer(folder, "UTC", "sources.s.path = s");
    warehouse.append("s", "SELECT TIMESTAMP '2024-01-01' AS at");
    InputMark mark =
        new InputMark(
            layer.source().stamp(Window.ALL),
            "",
            new Digest(1, 1),
            List.of(),
            null,
            null,
            null,
            null);

    warehouse.query("ALTER TABLE @s ADD COLUMN more INT");
    assertThat(new InputTypes(layer.source(), null).differFrom(mark, Window.ALL)).isFalse();
    warehouse.query(
        "REPLACE TABLE @s USING delta TBLPROPERTIES ('delta.feature.timestampNtz' = 'supported') AS SELECT TIMESTAMP_NTZ '2024-01-01' AS at");
    assertThat(new InputTypes(layer.source(), null).differFrom(mark, Window.ALL)).isTrue();
  }

  private static InputTypes typesOf(String columns) {
    return new InputTypes(
        new PlainInput(
            SharedSpark.session().createDataFrame(List.<Row>of(), StructType.fromDDL(columns)),
            null,
            ""),
        null);
  }
}
