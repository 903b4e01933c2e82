/**
 * The command line: words to a call of the service, and its result to stdout, stderr and an exit
 * code. It holds no backfill logic.
 */
@NullMarked
package dev.backfill.cli;

import org.jspecify.annotations.NullMarked;
