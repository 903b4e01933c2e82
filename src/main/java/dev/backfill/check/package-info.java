/** The checks that a partition's new rows must pass. It only reads. */
package dev.backfill.check;
