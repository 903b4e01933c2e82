package dev.backfill.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SmallSourcesTest {
  @TempDir Path folder;

  private boolean areSmall(String source, String... more) throws IOException {
    Path file =
        Files.writeString(folder.resolve("p.conf"), "backfill.sources.s { " + source + " }");
    return SmallSources.areIn(
        Stream.concat(Stream.of("run", "--config=" + file), Stream.of(more)).toList());
  }

  @Test
  void onlyLocalFilesBelowTheLimitAreSmall() throws IOException {
    Files.createDirectories(folder.resolve("raw/day=1"));
    assertThat(SmallSources.areIn(List.of("run", "-c", "conf/revenue.conf"))).isTrue();
    assertThat(areSmall("path = \"raw/*/*.csv\"")).isTrue();
    assertThat(areSmall("path = raw", "--set", "sources.s.path=other")).isFalse();
    assertThat(areSmall("path = \"s3a://bucket/raw\"")).isFalse();
    assertThat(areSmall("table = shop.orders")).isFalse();

    try (RandomAccessFile large =
        new RandomAccessFile(folder.resolve("raw/day=1/large.csv").toFile(), "rw")) {
      large.setLength(SmallSources.MOST_BYTES);
    }
    assertThat(areSmall("path = raw")).isFalse();
  }
}
