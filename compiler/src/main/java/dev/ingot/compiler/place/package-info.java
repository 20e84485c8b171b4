/**
 * The place stage: a device for each node, a home for each parameter, and a sync for each crossing.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.place;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
