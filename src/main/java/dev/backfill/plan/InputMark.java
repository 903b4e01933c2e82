package dev.backfill.plan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a partition read of one input.
 *
 * @param stamp the Delta version or file list; empty when only the digest can tell
 * @param version the stamp in words
 * @param digest of the rows in the window; absent where stamps alone are exact
 * @param days the days that had rows, as pairs of first and last epoch day
 */
public record InputMark(String stamp, String version, @Nullable Digest digest, List<Long> days) {

  public InputMark restamped(String newStamp) {
    return new InputMark(newStamp, version, digest, days);
  }
}
