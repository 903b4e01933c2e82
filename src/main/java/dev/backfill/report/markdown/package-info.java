/** A change as a comment for a pull request. */
@NullMarked
package dev.backfill.report.markdown;

import org.jspecify.annotations.NullMarked;
