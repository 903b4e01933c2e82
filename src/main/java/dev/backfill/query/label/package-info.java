/**
 * Rewrites one partition's query into one for a whole batch, in which each row carries its
 * partition as a label. This is for queries without a proof.
 */
@NullMarked
package dev.backfill.query.label;

import org.jspecify.annotations.NullMarked;
