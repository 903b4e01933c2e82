/** The copies of replaced rows, from which an undo restores them. */
@NullMarked
package dev.backfill.state.backup;

import org.jspecify.annotations.NullMarked;
