/**
 * Apache Iceberg's answer to {@code table}, through its Java API. No class here is loaded unless
 * Iceberg's runtime is on the class path.
 */
package dev.backfill.table.iceberg;
