/** What all subcommands share: the standard streams, notes, progress and the exit status. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.cli.terminal;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
