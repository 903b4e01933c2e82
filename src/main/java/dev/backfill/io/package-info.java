/** Files at any Hadoop URI, and the telling message in a library's nested exceptions. */
package dev.backfill.io;
