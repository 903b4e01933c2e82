/** The pipeline file and its overrides as validated records. No Spark. */
@NullMarked
package dev.backfill.config;

import org.jspecify.annotations.NullMarked;
