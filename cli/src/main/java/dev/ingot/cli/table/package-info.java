/** The subcommands {@code table} and {@code serve}, and the flags that name a store of tables. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.cli.table;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
