package dev.backfill.config;

import java.util.List;

/** Every key of the pipeline file, by the block that takes it. */
final class KnownKeys {
  static final List<String> PIPELINE =
      List.of(
          "time-zone",
          "state",
          "vars",
          "notify",
          "catalogs",
          "sources",
          "views",
          "snapshots",
          "tables",
          "tests",
          "environments",
          "approval",
          "freeze",
          "only-writer",
          "console");

  static final List<String> APPROVAL = List.of("required", "approvers");

  static final List<String> CONSOLE = List.of("user-header", "proxy-secret", "operators", "hosts");
  static final List<String> NOTIFY = List.of("webhook");
  static final List<String> SOURCE =
      List.of(
          "format",
          "path",
          "table",
          "schema",
          "time-column",
          "time-format",
          "writer-time-zone",
          "retention",
          "arrives-within",
          "options",
          "date-order",
          "decimal-separator",
          "max-connections");
  static final List<String> TABLE =
      List.of(
          "path",
          "table",
          "format",
          "partition-column",
          "partition-format",
          "writer-time-zone",
          "grain",
          "sql",
          "sql-file",
          "class",
          "key",
          "first-partition",
          "reads",
          "schema-changes",
          "rolling",
          "checks",
          "allow-nondeterministic",
          "allow-empty",
          "backup",
          "schema",
          "description",
          "measures",
          "segments",
          "approval",
          "freeze");
  static final List<String> SNAPSHOT =
      List.of(
          "path",
          "table",
          "format",
          "writer-time-zone",
          "sql",
          "sql-file",
          "key",
          "allow-empty",
          "description");
  static final List<String> FREEZE = List.of("period", "after", "through");

  static final List<String> VIEW = List.of("sql", "sql-file");

  static final List<String> TEST = List.of("table", "partition", "given", "expect");

  static final List<String> ENVIRONMENT = List.of("root");
  static final List<String> READS = List.of("before", "after");
  static final List<String> CHECKS =
      List.of("not-null", "unique", "max-change", "min-rows", "accepted-values", "sql");

  private KnownKeys() {}
}
