/**
 * A batch's new rows: evaluate, compare with the stored rows, guard and check. It writes to scratch
 * storage alone.
 */
@NullMarked
package dev.backfill.compute;

import org.jspecify.annotations.NullMarked;
