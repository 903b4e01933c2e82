package dev.backfill.api;

import java.util.List;

/** The outcome of the test command, in the pipeline file's order. */
public record TestResults(List<TestResult> tests) {
  public TestResults {
    tests = List.copyOf(tests);
  }

  public long failures() {
    return tests.stream().filter(test -> !test.passed()).count();
  }

  public Status status() {
    return failures() == 0 ? Status.SUCCEEDED : Status.CHECK_FAILED;
  }
}
