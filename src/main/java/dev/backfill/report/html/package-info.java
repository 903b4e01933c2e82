/** A backfill as a self-contained page. */
@NullMarked
package dev.backfill.report.html;

import org.jspecify.annotations.NullMarked;
