package dev.backfill.source.text;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Picks a struct's fields from JSON objects, matching names as in a CSV header. */
final class JsonKeys {
  private static final int MOST_SHAPES = 1000;

  private final List<String> wanted;
  private final Map<List<String>, List<List<Integer>>> placesByShape = new HashMap<>();

  JsonKeys(StructType struct) {
    this.wanted = List.of(struct.fieldNames());
  }

  /** Each field's node, or null where the object lacks the key. */
  @Nullable Object[] pick(JsonNode object) {
    List<String> keys = new ArrayList<>();
    object.fieldNames().forEachRemaining(keys::add);
    if (placesByShape.size() > MOST_SHAPES) {
      placesByShape.clear();
    }
    List<List<Integer>> places =
        placesByShape.computeIfAbsent(keys, shape -> ColumnNames.findAll(wanted, shape));
    @Nullable Object[] cells = new Object[wanted.size()];
    for (int i = 0; i < cells.length; i++) {
      if (places.get(i).size() > 1) {
        throw new BadValue(
            "has more than one key that could be " + wanted.get(i),
            "spell it in the schema exactly as the one you mean");
      }
      cells[i] = places.get(i).isEmpty() ? null : object.get(keys.get(places.get(i).get(0)));
    }
    return cells;
  }
}
