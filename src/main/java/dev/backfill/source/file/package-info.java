/**
 * Sources that are folders of files: their listing, folder columns and schemas. {@code source.text}
 * parses CSV and JSON.
 */
@NullMarked
package dev.backfill.source.file;

import org.jspecify.annotations.NullMarked;
