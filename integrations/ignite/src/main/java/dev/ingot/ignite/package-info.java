/**
 * Tables on Apache Ignite. Servers are its nodes, and workers are thin clients whose changes run as
 * entry processors where the rows live. {@code TableStore} and {@code TableServer} find it.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
