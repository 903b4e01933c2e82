/**
 * A table's SQL or class: what it reads, what is refused, and the proof that a batch may be one
 * query. It reads no rows.
 */
package dev.backfill.query;
