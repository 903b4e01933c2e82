/**
 * Proves that cutting an input to a partition's window changes no row. Where that fails, it works
 * out which window the query needs, and asks its author. {@link
 * dev.backfill.query.proof.WindowAnalysis} is the way in.
 */
@NullMarked
package dev.backfill.query.proof;

import org.jspecify.annotations.NullMarked;
