/**
 * A table's SQL or class: what it reads, what is refused, and the proof or the labelling by which a
 * batch is one query. It reads no rows.
 */
package dev.backfill.query;
