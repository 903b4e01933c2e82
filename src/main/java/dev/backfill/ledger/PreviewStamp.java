package dev.backfill.ledger;

import dev.backfill.api.BackfillException;
import dev.backfill.api.Result;
import java.util.function.Supplier;
import org.apache.commons.codec.digest.DigestUtils;
import org.jspecify.annotations.Nullable;

/** Ties a command to the preview on which someone decided. */
public final class PreviewStamp {
  private static final String CHANGED = "It has changed since you looked at it";

  private PreviewStamp() {}

  /** Stands for a plan's or a dry run's partitions and figures, and for whatever else is given. */
  public static String stampOf(Result preview, String... more) {
    StringBuilder text = new StringBuilder(String.join("\n", more));
    preview
        .tables()
        .forEach(table -> text.append('\n').append(table.name()).append(table.partitions()));
    return DigestUtils.sha256Hex(text.toString()).substring(0, 32);
  }

  /** Its notes count too: they tell one staging from the next. */
  public static String stampOfDryRun(Result dryRun) {
    return stampOf(dryRun, dryRun.notes().toArray(String[]::new));
  }

  /** {@code seen} is null where nothing was previewed, and {@code now} is then not asked. */
  public static void require(@Nullable String seen, Supplier<String> now, String what) {
    if (seen != null && !seen.equals(now.get())) {
      throw changed(what, "its partitions, queries or figures are different now");
    }
  }

  static BackfillException changed(String what, String how) {
    return BackfillException.refused(
        "Cannot " + what + ".",
        CHANGED + ": " + how + ".",
        "look at it again, and decide on what it is now. Nothing was done.");
  }
}
