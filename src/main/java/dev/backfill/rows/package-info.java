/** Digests, summaries, diffs and safe casts of Spark's rows. It opens no table or file. */
@NullMarked
package dev.backfill.rows;

import org.jspecify.annotations.NullMarked;
