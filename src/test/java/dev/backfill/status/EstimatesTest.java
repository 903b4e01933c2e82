package dev.backfill.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class EstimatesTest {
  @Test
  void anEstimateCountsStartUpOnceAndAddsAFifth() {
    assertThat(Estimates.estimate(Duration.ofSeconds(10), 90_000, "").time())
        .isEqualTo(Duration.ofSeconds(120));
  }
}
