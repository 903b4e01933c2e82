/** Takes a backfill back: restores its backups, and recomputes what has read its rows. */
@NullMarked
package dev.backfill.run.undo;

import org.jspecify.annotations.NullMarked;
