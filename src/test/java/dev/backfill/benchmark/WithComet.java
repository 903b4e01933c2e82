package dev.backfill.benchmark;

import java.nio.file.Path;

/** Times a year's fix against one hand-written overwrite, both in a session that has Comet. */
public final class WithComet {
  private WithComet() {}

  /** Takes a folder, the number of orders and the number of rounds. */
  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(Path.of(args[0], args[1]), "6g");
    if (!bench.has("generated")) {
      bench.job("generate", args[1]);
      bench.save("generated");
    }
    bench.addComet();
    bench.restore("generated");
    bench.backfill(Workload.BUGGY);
    bench.save("buggy");
    Ratios fix = new Ratios("A year's fix with Comet");
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      bench.restore("buggy");
      double byHand = bench.job("statement");
      bench.keep("by-hand");
      bench.restore("buggy");
      fix.add(bench.backfill(Workload.FIXED), byHand);
      bench.keep("native");
    }
    bench.job("compare", "written/by-hand", "written/native");
    fix.print();
  }
}
