package dev.backfill.source;

import dev.backfill.ledger.Digest;
import dev.backfill.ledger.InputMark;
import dev.backfill.rows.Digests;
import dev.backfill.time.Window;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * An input's column types, as a signature that is short enough to record for every partition: the
 * number of columns and the sum of a hash for each. Stored signatures depend on every detail of it.
 */
public final class InputTypes {
  private final Input input;
  private final boolean holdsVariant;
  private final String signature;
  private final long[] sums;

  /** Of some columns, or with null of all. */
  public InputTypes(Input input, @Nullable List<String> columns) {
    StructType schema = input.schemaOf(columns);
    this.input = input;
    StructField[] fields = schema.fields();
    this.holdsVariant = Digests.holdsVariant(schema);
    sums = new long[fields.length + 1];
    for (int i = 0; i < fields.length; i++) {
      String column = fields[i].name() + " " + fields[i].dataType().catalogString();
      sums[i + 1] =
          sums[i] + ByteBuffer.wrap(DigestUtils.sha256(column.toLowerCase(Locale.ROOT))).getLong();
    }
    signature = without(0, 0);
  }

  public String signature() {
    return signature;
  }

  /** Whether types may have changed since a mark was made, which its stamp and digest can miss. */
  public boolean differFrom(InputMark mark, Window window) {
    String earlier = mark.types();
    if (earlier != null && !keeps(earlier)) {
      return true;
    }
    // A mark of an older release knows neither the columns' types nor those inside a VARIANT.
    Digest digest = mark.digest();
    return digest != null
        && digest.rows() > 0
        && !mark.stamp().isEmpty()
        && input.mayHaveChanged(mark.stamp(), window)
        && ((holdsVariant && digest.detail() == null)
            || (earlier == null && input.wasRetypedSince(mark.stamp())));
  }

  /** Whether the columns of an earlier signature are still there, in the same types. */
  private boolean keeps(String earlier) {
    if (earlier.isEmpty()) {
      // What was read of a snapshot has no signature.
      return false;
    }
    int added = sums.length - 1 - Integer.parseInt(earlier.substring(0, earlier.indexOf(':')));
    // New columns stand side by side: at the end or, in files, before the folder columns.
    return earlier.equals(signature)
        || (added > 0
            && IntStream.range(0, sums.length - added)
                .anyMatch(first -> earlier.equals(without(first, added))));
  }

  private String without(int first, int count) {
    int all = sums.length - 1;
    return (all - count) + ":" + Long.toHexString(sums[all] - sums[first + count] + sums[first]);
  }
}
