/** Delta Lake's answer to {@code table}, through its public API and its open log protocol. */
package dev.backfill.table.delta;
