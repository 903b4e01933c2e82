/** The progress table, and the checkpoint that spares a command from reading it. */
@NullMarked
package dev.backfill.state.progress;

import org.jspecify.annotations.NullMarked;
