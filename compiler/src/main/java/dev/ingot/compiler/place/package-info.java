/** The place stage for a GPU: a device for each node, and a sync for each crossing. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.place;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
