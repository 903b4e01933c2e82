/** The checks that a partition's new rows must pass. It only reads. */
@NullMarked
package dev.backfill.check;

import org.jspecify.annotations.NullMarked;
