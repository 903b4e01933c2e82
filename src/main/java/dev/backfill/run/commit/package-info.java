/**
 * The one commit path: compare, back up, commit, record. Nothing else writes to a table, a stage or
 * a backup.
 */
@NullMarked
package dev.backfill.run.commit;

import org.jspecify.annotations.NullMarked;
