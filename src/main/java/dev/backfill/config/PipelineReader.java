package dev.backfill.config;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigValueType;
import dev.backfill.time.Grain;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the {@code backfill} block, and checks what concerns several of its entries. */
final class PipelineReader {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_-]{0,99}");
  private static final Set<String> BUILT_IN_PARAMETERS =
      Set.of("partition", "window_start", "window_end");
  private static final List<String> CATALOG_TYPES =
      List.of("glue", "rest", "jdbc", "hive", "hadoop", "nessie", "bigquery");

  private final Section root;

  PipelineReader(Section root) {
    this.root = root.allowing(KnownKeys.PIPELINE);
  }

  /** The result means nothing if a problem was noted. */
  Pipeline read() {
    ZoneId zone =
        root.zone("time-zone", "a zone such as UTC, Europe/Berlin or \"+05:30\"")
            .orElse(ZoneId.of("UTC"));
    root.require("state", "names the folder for progress, staging and backups");
    String state = root.uri("state").orElse(null);

    Section sourceBlock = root.section("sources");
    Map<String, SourceSpec> sources = new LinkedHashMap<>();
    for (String name : names(sourceBlock)) {
      sources.put(name, SourceSpec.in(sourceBlock.section(name), name));
    }

    Section tableBlock = root.section("tables");
    List<String> tableNames = names(tableBlock);
    Section snapshotBlock = root.section("snapshots");
    Map<String, TableSpec> snapshots = new LinkedHashMap<>();
    for (String name : names(snapshotBlock)) {
      if (sources.containsKey(name)
          || tableNames.contains(name)
          || root.section("views").has(name)) {
        snapshotBlock.problem(
            name,
            "has the name of a source, view or table, so a query could not tell them apart; rename one");
      }
      snapshots.put(name, TableSpec.ofSnapshot(snapshotBlock.section(name), name));
    }
    if (tableNames.isEmpty() && snapshots.isEmpty()) {
      root.problem("tables", "needs at least one table");
    }
    Section viewBlock = root.section("views");
    Map<String, Logic> views = new LinkedHashMap<>();
    for (String name : names(viewBlock)) {
      if (sources.containsKey(name) || tableNames.contains(name)) {
        viewBlock.problem(
            name,
            "has the name of a source or table, so a query could not tell them apart; rename one");
      }
      Section view = viewBlock.section(name).allowing(KnownKeys.VIEW);
      views.put(name, Logic.in(view, "holds its query, unless sql-file does", "sql", "sql-file"));
    }

    Set<String> windowed = new HashSet<>(views.keySet());
    tableNames.stream()
        .filter(
            name ->
                tableBlock.section(name).choice("grain", Grain.class).orElse(Grain.DAY)
                    != Grain.NONE)
        .forEach(windowed::add);
    sources.values().stream()
        .filter(source -> !source.timeColumns().isEmpty())
        .forEach(source -> windowed.add(source.name()));
    Approval approval = Approval.NONE.overriddenIn(root);
    Map<String, TableSpec> tables = new LinkedHashMap<>();
    for (String name : tableNames) {
      if (sources.containsKey(name)) {
        tableBlock.problem(
            name, "has the name of a source, so a query could not tell them apart; rename one");
      }
      tables.put(
          name,
          TableSpec.in(
              root, tableBlock.section(name), name, zone, windowed, snapshots.keySet(), approval));
    }
    if (root.has("freeze") && tables.values().stream().allMatch(TableSpec::isWhole)) {
      root.problem("freeze", "has no effect, since no table has partitions; remove it");
    }
    if (!approval.approvers().isEmpty()
        && !root.section("approval").has("required")
        && tables.values().stream().noneMatch(table -> table.approval().required())) {
      root.section("approval").problem("approvers", "has no effect without required = true");
    }
    Map<String, Location> taken = checkApart(state, sources.values(), tables.values(), tableBlock);
    snapshots.forEach(
        (name, snapshot) ->
            take(
                taken,
                "the snapshot " + name,
                snapshot.location(),
                text -> snapshotBlock.problem(name, text)));
    return new Pipeline(
        root.files().location(),
        zone,
        requireNonNullElse(state, ""),
        vars(),
        webhook(),
        catalogs(),
        Collections.unmodifiableMap(sources),
        Collections.unmodifiableMap(views),
        Collections.unmodifiableMap(snapshots),
        Collections.unmodifiableMap(tables),
        tests(tables, zone),
        environments(taken),
        ConsoleSpec.in(root),
        root.flag("only-writer").orElse(false),
        null,
        requireNonNullElse(state, ""));
  }

  private Map<String, Map<String, String>> catalogs() {
    Section block = root.section("catalogs");
    Map<String, Map<String, String>> catalogs = new LinkedHashMap<>();
    for (String name : names(block)) {
      if (name.equals("spark_catalog")) {
        block.problem(name, "is the catalog of the Delta tables; give this one another name");
      }
      catalogs.put(name, catalog(block.section(name)));
    }
    return Collections.unmodifiableMap(catalogs);
  }

  /** A catalog's keys are Iceberg's own, and are passed on as they are. */
  private static Map<String, String> catalog(Section catalog) {
    Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    properties.putAll(catalog.flattened());
    // Iceberg would otherwise look for a Hive metastore.
    if (catalog.oneOf("type", "catalog-impl").isEmpty()) {
      catalog.problem(
          "type",
          "is missing; it is one of "
              + String.join(", ", CATALOG_TYPES)
              + ", unless catalog-impl names a class");
    }
    String type = catalog.word("type", CATALOG_TYPES).orElse("");
    if (type.equals("jdbc")) {
      catalog.require("uri", "is the database's address, starting with jdbc:");
    }
    // For other types, the warehouse may be a name.
    if (type.equals("jdbc") || type.equals("hadoop")) {
      catalog.require("warehouse", "names the folder for new tables");
      catalog.uri("warehouse").ifPresent(folder -> properties.put("warehouse", folder));
    }
    return Collections.unmodifiableMap(properties);
  }

  private Map<String, TestSpec> tests(Map<String, TableSpec> tables, ZoneId zone) {
    Section block = root.section("tests");
    Map<String, TestSpec> tests = new LinkedHashMap<>();
    for (String name : names(block)) {
      TestSpec.in(block.section(name), name, tables, zone).ifPresent(test -> tests.put(name, test));
    }
    return Collections.unmodifiableMap(tests);
  }

  private Map<String, String> environments(Map<String, Location> taken) {
    Section block = root.section("environments");
    Map<String, String> roots = new LinkedHashMap<>();
    for (String name : names(block)) {
      Section environment = block.section(name).allowing(KnownKeys.ENVIRONMENT);
      environment.require("root", "names the folder for its tables and state");
      String folder = environment.uri("root").orElse(null);
      if (folder != null) {
        roots.put(name, folder);
        take(
            taken,
            "the environment " + name,
            new Location(folder, null),
            text -> environment.problem("root", text));
      }
    }
    return Collections.unmodifiableMap(roots);
  }

  private static List<String> names(Section block) {
    block.keys().stream()
        .filter(NAME.asMatchPredicate().negate())
        .forEach(
            key ->
                block.problem(
                    key,
                    "needs a name of up to 100 letters, digits, underscores and dashes, starting with a letter or digit"));
    return block.keys().stream().map(key -> key.toLowerCase(Locale.ROOT)).toList();
  }

  /**
   * Refuses tables that overlap the state, a source or each other. A table's VACUUM deletes
   * whatever else lies in its folder, and a source around it would read its files. Returns the
   * places that are taken.
   */
  private static Map<String, Location> checkApart(
      @Nullable String state,
      Collection<SourceSpec> sources,
      Collection<TableSpec> tables,
      Section tableBlock) {
    Map<String, Location> taken = new LinkedHashMap<>();
    taken.put("the state", new Location(state, null));
    sources.stream()
        .filter(source -> !source.format().equals("jdbc"))
        .forEach(source -> taken.put("the source " + source.name(), source.location()));
    for (TableSpec table : tables) {
      take(
          taken,
          "the table " + table.name(),
          table.location(),
          text -> tableBlock.problem(table.name(), text));
    }
    return taken;
  }

  private static void take(
      Map<String, Location> taken, String owner, Location place, Consumer<String> problem) {
    taken.entrySet().stream()
        .filter(other -> other.getValue().overlaps(place))
        .limit(3)
        .forEach(
            other ->
                problem.accept(
                    "(%s) overlaps %s (%s); each needs a place of its own, and neither may lie inside the other"
                        .formatted(place, other.getKey(), other.getValue())));
    taken.put(owner, place);
  }

  private Map<String, Object> vars() {
    Section block = root.section("vars");
    Map<String, Object> vars = new LinkedHashMap<>();
    for (String name : block.keys()) {
      if (BUILT_IN_PARAMETERS.contains(name.toLowerCase(Locale.ROOT))) {
        block.problem(name, "has the name of a built-in parameter; rename it");
      } else if (!name.matches("[A-Za-z_]\\w*")) {
        block.problem(
            name, "needs a name that SQL can use after a colon: letters, digits and underscores");
      }
      block
          .verbatim(name)
          .ifPresent(text -> vars.put(name, variable(text, block.value(name).valueType())));
    }
    return Collections.unmodifiableMap(vars);
  }

  private static Object variable(String text, ConfigValueType type) {
    if (type == ConfigValueType.BOOLEAN) {
      return Boolean.valueOf(text);
    }
    // Leading zeros mark a code, such as a postcode, which a number would lose.
    if (type != ConfigValueType.NUMBER || text.matches("0\\d+")) {
      return text;
    }
    if (text.matches("-?\\d+")) {
      return Long.valueOf(text);
    }
    BigDecimal decimal = new BigDecimal(text);
    return decimal.setScale(Math.max(0, decimal.scale()), RoundingMode.UNNECESSARY);
  }

  private @Nullable String webhook() {
    Section notify = root.section("notify").allowing(KnownKeys.NOTIFY);
    Optional<String> address =
        notify.verbatim("webhook").map(String::strip).filter(text -> !text.isEmpty());
    if (address.isPresent() && !isHttp(address.get())) {
      notify.problem("webhook", "must be an http or https address");
    }
    return address.orElse(null);
  }

  private static boolean isHttp(String address) {
    try {
      return address.matches("(?i)https?://.+") && new URI(address).getHost() != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
