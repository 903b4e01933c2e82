/** Results and progress as text, for a terminal or a log. */
@NullMarked
package dev.backfill.report.text;

import org.jspecify.annotations.NullMarked;
