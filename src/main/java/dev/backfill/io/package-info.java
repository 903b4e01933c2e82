/** Files at any Hadoop URI, and the telling message in a library's nested exceptions. */
@NullMarked
package dev.backfill.io;

import org.jspecify.annotations.NullMarked;
