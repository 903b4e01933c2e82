/** Inputs, each pinned for a command: tables, files and databases. It only reads. */
@NullMarked
package dev.backfill.source;

import org.jspecify.annotations.NullMarked;
