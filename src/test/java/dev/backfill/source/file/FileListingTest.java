package dev.backfill.source.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.backfill.config.SourceSpec;
import dev.backfill.source.SourceFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileListingTest {
  private SourceFolder folder;

  @BeforeEach
  void anExportWithLeftovers(@TempDir Path root) throws IOException {
    folder = new SourceFolder(root.resolve("_exports/day=2020-01-01"));
    for (String name :
        List.of(
            "a/store=7/orders.csv",
            "a/store=7/_orders.csv",
            "a/store=7/.orders.csv",
            "a/store=7/orders.csv._COPYING_",
            "a/store=7_$folder$",
            "a/_temporary/orders.csv",
            "a/.staging/store=7/orders.csv")) {
      folder.text(name, "x");
    }
  }

  private List<String> listed(String path, String options) {
    SourceSpec spec = folder.spec("format = parquet, path = \"" + path + "\", " + options);
    return FileListing.of(SourceFolder.STORAGE, spec, spec.location().path()).files().stream()
        .map(file -> file.path().getName() + " " + file.folders())
        .toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a",
        "a/",
        "./a/../a",
        "a/*",
        "a/*/*",
        "a/*/*.csv",
        "a/store=*",
        "a/store=[0-9]/*",
        "*/store=7",
        "{a,a/store=7}"
      })
  void everySpellingOfAPathHasTheSameFilesAndFolderColumns(String path) {
    assertThat(listed(path, "")).containsExactly("orders.csv {store=7}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a/store=7/_orders.csv", "a/store=7/_*"})
  void aHiddenNameIsReadWhenThePathAsksForIt(String path) {
    assertThat(listed(path, "")).containsExactly("_orders.csv {}");
  }

  @Test
  void aBasePathMakesColumnsOfFoldersAboveThePath() {
    assertThat(listed("a/store=7", "options.basePath = \"" + folder.root().getParent() + "\""))
        .containsExactly("orders.csv {day=2020-01-01, store=7}");
    assertThatThrownBy(() -> listed("a", "options.basePath = /elsewhere"))
        .hasMessageContaining("does not lie in");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a/*", "a/*/*.csv", "*"})
  void aDeltaTableIsNeverReadAsPlainFiles(String path) throws IOException {
    folder.text("a/_delta_log/00000000000000000000.json", "{}");
    assertThatThrownBy(() -> listed(path, "")).hasMessageContaining("/a is a Delta table");
  }
}
