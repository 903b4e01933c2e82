/** Reads CSV and JSON exactly, and refuses a value that could be misread. */
package dev.backfill.source.text;
