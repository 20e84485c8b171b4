/** The {@code ingot} command: one class for each subcommand, thin over the library. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.cli;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
