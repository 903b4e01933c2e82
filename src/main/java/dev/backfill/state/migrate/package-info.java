/** Reads the state of older formats as that of the present one. */
@NullMarked
package dev.backfill.state.migrate;

import org.jspecify.annotations.NullMarked;
