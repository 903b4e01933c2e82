package dev.backfill.query;

import static java.util.Objects.requireNonNull;

import java.util.Locale;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What the analysis needs to know of one input.
 *
 * @param time null for an input that is read whole
 * @param windowStated whether the table's {@code reads} names a window for it, even one of zero
 * @param isAsOf whether it is a snapshot, of which partitions may see different captures
 */
public record InputShape(
    String name,
    StructType schema,
    @Nullable TimeShape time,
    boolean windowStated,
    boolean isAsOf) {

  public InputShape(
      String name, StructType schema, @Nullable TimeShape time, boolean windowStated) {
    this(name, schema, time, windowStated, false);
  }

  /** Its name among the frames that {@link Query#evaluate} takes. */
  public String key() {
    return name.toLowerCase(Locale.ROOT);
  }

  /** Whether a partition sees rows from outside its own time, as it does with {@code all}. */
  public boolean isWidened() {
    return time == null ? windowStated : time.widened();
  }

  /** For an input that is known to be cut to a window. */
  public TimeShape windowedTime() {
    return requireNonNull(time, name);
  }
}
