/** The progress table, and the checkpoint that spares a command from reading it. */
package dev.backfill.state.progress;
