package dev.backfill.query.proof;

import dev.backfill.query.OutputShape;
import dev.backfill.query.catalyst.AnalysedPlan;

/** The proof alone, without the refusals that come before and after it. */
public final class Proofs {
  private Proofs() {}

  /** What stands in the proof's way, or null. */
  public static String firstDoubt(AnalysedPlan plan, OutputShape output) {
    DayColumn day = new DayColumn(plan, output);
    return plan.root().scans().stream()
        .flatMap(scan -> CutProof.of(scan.input(), day, selfCut -> false, false).doubts().stream())
        .map(Doubt::what)
        .findFirst()
        .orElse(null);
  }
}
