/** Reads the state of older formats as that of the present one. */
package dev.backfill.state.migrate;
