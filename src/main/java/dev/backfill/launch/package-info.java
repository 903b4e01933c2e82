/** Starting a process: the platform, the Spark session, its log, and access to S3. */
@NullMarked
package dev.backfill.launch;

import org.jspecify.annotations.NullMarked;
