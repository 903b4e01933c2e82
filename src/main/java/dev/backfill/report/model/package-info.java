/** What every format shows of a result: figures, ranges, sentences and progress. */
@NullMarked
package dev.backfill.report.model;

import org.jspecify.annotations.NullMarked;
