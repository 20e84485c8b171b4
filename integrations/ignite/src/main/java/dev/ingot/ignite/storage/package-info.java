/**
 * A worker's storage: its connection, and each operation on tables beside the edit that a server
 * makes for it.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ignite.storage;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
