package dev.backfill.source.text;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.backfill.source.text.RecordBoundary.Marks;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordBoundaryTest {
  private static final List<String> SCRAPS =
      List.of("\"", "\"\"", "\n", "\n", ",", " ", "x", "\\", "\u00e9", "\n7,y\n", "\",\"");

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(chars = {'"', '\\'})
  void whereverAFileIsCutItsPiecesHoldEachRowOnce(char escape) throws IOException {
    Random random = new Random(escape);
    TextSource source =
        TextSource.csv("id INT, note STRING").with("escape", String.valueOf(escape));
    for (int round = 0; round < 12; round++) {
      StringBuilder text = new StringBuilder("A title\n\nid,note\n");
      List<String> expected = new ArrayList<>();
      for (int id = 0; id < 30; id++) {
        boolean bare = random.nextInt(4) == 0;
        String note =
            bare
                ? "12\" wide"
                : random
                    .ints(1 + random.nextInt(8), 0, SCRAPS.size())
                    .mapToObj(SCRAPS::get)
                    .collect(joining());
        String escaped =
            escape == '"'
                ? note.replace("\"", "\"\"")
                : note.replace("\\", "\\\\").replace("\"", "\\\"");
        text.append(id)
            .append(random.nextBoolean() ? "," : ", ")
            .append(bare ? note : '"' + escaped + '"')
            .append(random.nextBoolean() ? "\n" : "\r\n");
        expected.add(id + "|" + note);
      }
      Piece file = Piece.of(source.file(Files.writeString(folder.resolve("notes.csv"), text)));
      List<Piece> pieces = cut(file, source, new Marks(',', '"', escape), 1 + random.nextInt(60));
      List<String> rows = new ArrayList<>();
      for (Piece piece : pieces) {
        rows.addAll(source.read(piece));
      }
      assertThat(pieces).hasSizeGreaterThan(5);
      assertThat(rows).as("%s", text).isEqualTo(expected);
    }
  }

  private static List<Piece> cut(Piece file, TextSource source, Marks marks, int length)
      throws IOException {
    List<RecordBoundary> surveys = new ArrayList<>();
    PieceOpener opener = source.opener();
    for (long start = 0; start < file.size(); start += length) {
      Piece stretch = file.part(start, Math.min(file.size(), start + length), 0);
      try (InputStream bytes = opener.bytes(stretch)) {
        surveys.add(RecordBoundary.of(stretch, marks, bytes));
      }
    }
    return RecordBoundary.join(surveys, 3);
  }
}
