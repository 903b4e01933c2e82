/** The pipeline file and its overrides as validated records. No Spark. */
package dev.backfill.config;
