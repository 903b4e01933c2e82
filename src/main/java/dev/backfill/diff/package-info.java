/** What a backfill changed, and why its numbers moved. It only reads. */
@NullMarked
package dev.backfill.diff;

import org.jspecify.annotations.NullMarked;
