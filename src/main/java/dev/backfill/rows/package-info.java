/** Digests, summaries, diffs and safe casts of Spark's rows. It opens no table or file. */
package dev.backfill.rows;
