/** Inputs, each pinned for a command: tables, files and databases. It only reads. */
package dev.backfill.source;
