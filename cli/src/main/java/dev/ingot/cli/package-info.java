/** The {@code ingot} command: one class for each subcommand, thin over the library. */
@NullMarked
package dev.ingot.cli;

import org.jspecify.annotations.NullMarked;
