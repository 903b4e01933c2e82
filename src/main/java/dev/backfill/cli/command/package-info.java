/** Each command: its help, its flags, its call of the service, and its reply. */
@NullMarked
package dev.backfill.cli.command;

import org.jspecify.annotations.NullMarked;
