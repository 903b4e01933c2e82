/** The flags that several commands share, and how their values are read. */
@NullMarked
package dev.backfill.cli.flag;

import org.jspecify.annotations.NullMarked;
