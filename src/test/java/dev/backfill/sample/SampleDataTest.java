package dev.backfill.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class SampleDataTest {
  @Test
  void theCommittedFilesAreWhatTheGeneratorWrites() {
    assertThat(new SampleData().files())
        .hasSize(4)
        .allSatisfy((name, text) -> assertThat(Path.of("sample-data", name)).hasContent(text));
  }
}
