/** What holds tables must offer, and the arithmetic on rows that every such storage shares. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.table.storage;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
