/** The copies of replaced rows, from which an undo restores them. */
package dev.backfill.state.backup;
