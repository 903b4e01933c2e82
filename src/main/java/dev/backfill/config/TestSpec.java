package dev.backfill.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueType;
import dev.backfill.api.BackfillException;
import dev.backfill.time.Dates;
import dev.backfill.time.Grain;
import dev.backfill.time.Partition;
import dev.backfill.time.Window;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code tests}.
 *
 * @param given by input
 */
public record TestSpec(
    String name, String table, Partition partition, Map<String, Rows> given, Rows expect) {

  /**
   * Rows as the file has them, or the CSV file that holds them.
   *
   * @param key where they stand, for messages
   * @param rows objects whose single values are all text, as written
   */
  public record Rows(String key, List<JsonNode> rows, @Nullable String file) {}

  static Optional<TestSpec> in(
      Section test, String name, Map<String, TableSpec> tables, ZoneId zone) {
    test.allowing(KnownKeys.TEST);
    test.require("table", "names the table whose query is tested");
    test.require("expect", "lists the rows that the query must give; [] for none");
    Section inputs = test.section("given");
    Map<String, Rows> given = new LinkedHashMap<>();
    inputs.keys().forEach(input -> given.put(input.toLowerCase(Locale.ROOT), rows(inputs, input)));
    Rows expect = rows(test, "expect");

    String table = test.text("table").orElse("").toLowerCase(Locale.ROOT);
    TableSpec spec = tables.get(table);
    if (spec == null && !table.isEmpty()) {
      test.problem("table", "names no table" + Spelling.hint(table, tables.keySet()));
    }
    return Optional.ofNullable(spec)
        .flatMap(known -> partitionIn(test, known, zone))
        .map(
            partition ->
                new TestSpec(name, table, partition, Collections.unmodifiableMap(given), expect));
  }

  private static Optional<Partition> partitionIn(Section test, TableSpec table, ZoneId zone) {
    if (table.isWhole()) {
      test.word("partition", List.of("all"));
      return Optional.of(Partition.containing(Instant.EPOCH, Grain.NONE, zone));
    }
    test.require("partition", "says which " + table.grain().unit() + " is computed");
    return test.parsed(
        "partition",
        text -> within(text, table.grain(), zone),
        "one "
            + table.grain().unit()
            + ", such as "
            + (table.grain() == Grain.HOUR ? "\"2024-01-31T05\"" : "2024-01-01"));
  }

  private static Optional<Partition> within(String date, Grain grain, ZoneId zone) {
    try {
      Window window = Dates.parse(date, zone, "partition");
      return Optional.of(Partition.containing(window.start(), grain, zone))
          .filter(partition -> !partition.window().end().isBefore(window.end()));
    } catch (BackfillException e) {
      return Optional.empty();
    }
  }

  private static Rows rows(Section block, String key) {
    ConfigValue value = block.has(key) ? block.value(key) : null;
    if (value instanceof ConfigList list
        && list.stream().allMatch(ConfigObject.class::isInstance)) {
      return new Rows(block.pathTo(key), list.stream().map(TestSpec::tree).toList(), null);
    }
    if (value instanceof ConfigList || value instanceof ConfigObject) {
      block.problem(
          key, "must list rows, as in [ { country = DE, total = 100 } ], or name a CSV file");
      return new Rows(block.pathTo(key), List.of(), null);
    }
    return new Rows(block.pathTo(key), List.of(), block.uri(key).orElse(null));
  }

  private static JsonNode tree(ConfigValue value) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    if (value instanceof ConfigObject block) {
      ObjectNode object = nodes.objectNode();
      new TreeMap<>(block).forEach((key, inner) -> object.set(key, tree(inner)));
      return object;
    }
    if (value instanceof ConfigList list) {
      return nodes.arrayNode().addAll(list.stream().map(TestSpec::tree).toList());
    }
    return value.valueType() == ConfigValueType.NULL
        ? nodes.nullNode()
        : nodes.textNode(Section.written(value));
  }
}
