/** Reads CSV and JSON exactly, and refuses a value that could be misread. */
@NullMarked
package dev.backfill.source.text;

import org.jspecify.annotations.NullMarked;
